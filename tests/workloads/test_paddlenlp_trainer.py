"""Every field of PaddleNLP's `TrainingArguments` is run, or has a reason why not."""

import importlib.util
import re
from pathlib import Path

from support import ROOT

# These say where and when to log and save, or nothing reads them.
CHANGE_NO_NUMBER = """
    overwrite_output_dir do_train do_eval do_predict do_export prediction_loss_only log_on_each_node logging_dir
    output_signal_dir logging_strategy logging_first_step save_total_limit save_on_each_node no_cuda sharding_degree
    local_rank eval_steps run_name metric_for_best_model greater_is_better wandb_api_key wandb_http_proxy
    resume_from_checkpoint skip_memory_metrics lazy_data_processing metrics_output_path skip_profile_timer
    pdc_download_ckpt pdc_download_timeout count_trained_tokens pad_token_id
"""


def test_every_field_is_run_or_listed_with_a_reason():
    package = Path(importlib.util.find_spec("paddlenlp").origin).parent
    fields = set(re.findall(r"(?m)^    (\w+): .*= field\(", (package / "trainer" / "training_args.py").read_text()))
    always_set = re.findall(r'"(\w+)": ', (ROOT / "accuracy/workloads/paddlenlp_trainer/arguments.py").read_text())
    in_matrix = re.findall(r"--trainer, '?(\w+)=", (ROOT / "scripts/matrix/trainer-options.yaml").read_text())
    head = (ROOT / "scripts/matrix/trainer-options.yaml").read_text().partition("\nabout:")[0]
    explained = re.findall(r"`(\w+)`", head)
    assert len(fields) > 100
    assert fields - {*always_set, *in_matrix, *explained, *CHANGE_NO_NUMBER.split()} == set()
