"""What the report says when a relation fails. The known defects serve as the failures."""

import subprocess
import sys
import textwrap


def test_a_failure_names_the_case_and_the_tensor(matrix):
    notes = " ".join(matrix.outcome.run("acc_defect_rotary_key")["notes"])
    assert "In the case tp+whole_logits, the gradient error is" in notes
    assert "in deepseek_v2.layers.0.self_attn.kv_a_proj_with_mqa.weight. Of 52 tensors 15 are wrong" in notes


def test_a_defect_leaves_the_rest_of_its_cell_guarded(matrix):
    log = (matrix.logs / "families+family=gpt+relation=generation" / "workerlog.0").read_text()
    assert "Case: generation+no_cache" in log
    assert "Case: generation+attention_mask+left" not in log


def test_a_family_without_a_record_is_reported_as_unguarded(matrix, tmp_path):
    assert "fact unguarded_families=none" in (matrix.logs / "acc_family_census" / "workerlog.0").read_text()
    program = f"""
        from accuracy.workloads import start
        start.import_frameworks()
        from accuracy.workloads.models.records import FAMILIES
        del FAMILIES["mamba"]
        start.run_workload("relations", ["--relation", "census", "--folder", {str(tmp_path)!r}])
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True, text=True, check=True)
    assert "fact note.census=No run guards mamba." in done.stdout + done.stderr
