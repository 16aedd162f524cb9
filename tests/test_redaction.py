"""A secret is hidden in every form that a trainer prints it in, and a trainer's settings are not."""

import sys
from pathlib import Path

import pytest
import yaml

from accuracy import redaction
from accuracy.redaction import EXCERPT_WIDTH, redact_arguments, redact_text, remember_secrets


@pytest.fixture(autouse=True)
def _no_known_values(monkeypatch):
    monkeypatch.setattr(redaction, "_known_values", set())


@pytest.mark.parametrize(
    "form",
    [
        "python train.py --hf_token {} --steps 3",
        "Command '['python', '--hf_token', '{}', '--steps', '3']' returned non-zero exit status 1.",
        '["--api-key", "{}"]',
        "[('hub_token', '{}')]",
        "Namespace(lr=0.1, hf_token='{}', steps=3)",
        "Config(wandb_key={})",
        '{{"accessToken":"{}","steps":3}}',
        r'{{"log": "{{\"password\": \"{}\"}}"}}',
        "  client_secret: {}",
        "  wandb_api_key ................................... {}",
        "[2026-01-05 02:00:11,123] [   DEBUG] - hub_token                     : {}",
        "| hf_token   | {} |",
        "hf_token      {}",
        "+ export AWS_SECRET_ACCESS_KEY={}",
        "--env=MY_SERVICE_KEY={}",
        "https://me:{}@example.invalid/data",
        "redis://:{}@example.invalid",
        "https://example.invalid/data?token={}&page=2",
        "curl -H 'Authorization: Bearer {}'",
        "Authorization: Basic {}",
        "X-Api-Key: {}",
        "hf_token='{}",
    ],
)
def test_a_secret_is_known_by_its_name(form):
    redacted = redact_text(form.format("hunter2"))
    assert redacted == form.format("<redacted>")
    assert redact_text(redacted) == redacted


@pytest.mark.parametrize("secret", ["hf_" + "aB3" * 11, "ghp_" + "aB3" * 12, "AKIA" + "A3" * 8, "sk-proj-" + "aB3" * 9])
def test_a_secret_is_known_by_its_form(secret):
    assert redact_text(f"cannot log in with {secret}.") == "cannot log in with <redacted>."


@pytest.mark.parametrize(
    "text",
    [
        "step 1 loss 2.5 tokens=512 max_token=512 time/token: 12ms",
        "Namespace(tokenizer='gpt2', eos_token_id=2, eos_token='</s>', use_auth_token=False, hf_token=None)",
        "  tokenizer_type .................................. GPT2BPETokenizer",
        "hub_token                     : <HUB_TOKEN>",
        "['--use_auth_token', '--steps', '3', '--monitor_key', 'val/top1_acc', '--json-key', 'text']",
        "the columns ['token', 'label'] are missing, so no token was read",
        "ssh://git@example.invalid/repo and hf_hub_download_with_a_very_long_name_indeed",
        'python train.py --hf_token "$HF_TOKEN" --password ${PASSWORD}',
        f"--credentials {__file__}",
    ],
)
def test_settings_stay(text):
    assert redact_text(text) == text


def test_a_known_value_is_redacted_anywhere_even_if_the_line_ends_inside_it():
    variables = {"HF_TOKEN": "made-up-0123456789", "DB_PASSWORD": "train", "TOKENIZER": "gpt2-large"}
    remember_secrets(["--password", "two words 7"], variables)
    assert redact_text("train with gpt2-large: two words 7") == "train with gpt2-large: <redacted>"
    assert redact_text("401 for /made-up-0123456789/x, made-up-012345") == "401 for /<redacted>/x, <redacted>"


def test_the_arguments_of_a_command():
    arguments = ["--password", "a b", "--token=a b", "--use_auth_token", "--steps", "3"]
    assert redact_arguments(arguments) == ["--password", "<redacted>", "--token=<redacted>", *arguments[3:]]


def test_no_known_value_reaches_a_report(cli, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "inherited-1")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    program = "import os, sys; raise OSError(*sys.argv[2::2], os.environ['HUB_TOKEN'], os.environ['DB_PASSWORD'])"
    run = {
        "command": [sys.executable, "-c", program, "--api-key", "in-the-suite-2"],
        "env": {"DB_PASSWORD": "of-the-run-3"},
        "steps": 3,
        "limits": {"loss": {"rtol": 1e-6}},
    }
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"train": run}}))
    outcome = cli("check", "--reports", "--", "--hf_token", "typed-4")
    ours = [path for path in Path().rglob("*") if path.suffix in (".json", ".md", ".xml", ".html")]
    shown = "".join([outcome.text, *(path.read_text() for path in ours)])
    assert (outcome.code, len(ours) >= 6, "OSError" in outcome.text) == (3, True, True)
    assert [value for value in ("inherited-1", "in-the-suite-2", "of-the-run-3", "typed-4") if value in shown] == []


def test_a_secret_at_the_end_of_a_long_line_is_not_cut_before_it_is_hidden(cli, write):
    call = f"    {'x' * (EXCERPT_WIDTH - 20)} ghp_{'Ab1' * 12}"
    crash = f'Traceback (most recent call last):\n  File "train.py", line 1, in <module>\n{call}\nValueError: bad\n'
    outcome = cli("compare", write("step 1 loss 2.5\nstep 2 loss 2.4\n"), write(f"step 1 loss 2.5\n{crash}"))
    assert "xxxx" in outcome.out
    assert "ghp_A" not in outcome.out


@pytest.mark.parametrize("rows", ["", "step 1 loss 2.5\nstep 2 loss 2.4\n"])
@pytest.mark.parametrize("width", [200, EXCERPT_WIDTH])
def test_nor_is_a_secret_in_a_long_error_message(cli, write, rows, width):
    log = write(f"{rows}ValueError: {'x' * (width - 30)} ghp_{'Ab1' * 12}\n")
    shown = cli("parse", log).text + cli("compare", log, log).text
    assert "xxxx" in shown
    assert "ghp_A" not in shown
