# What is special to one framework's logs. Most frameworks need no profile, since any line with a named loss is a row.
# Each profile has a sample in tests/parsing/test_profiles.py, which must use every key that the profile has.
#
#   cue                 The lines that `rewrite` applies to. Arrow reads it too, so it must have no look-around.
#   rewrite             Patterns and their replacements, which respell such a line as `step 10, loss: 2.5`
#   losses              Its names for the training loss, in lower case with underscores
#   evaluation          A line that has a loss and is no training row
#   estimate            The same, unless --loss-field asks for it
#   fallback            A line that is a row only if the log has no others, such as the mean of an epoch
#   launch, resume      A line that says that training starts, or that a checkpoint was loaded
#   evaluation_begins,  The lines around an evaluation that is printed just like training
#   evaluation_ends
#
# Lines that differ only in their digits are read once, so a pattern should match any digits alike.
# Bound every repetition that could backtrack.

Hugging Face and PaddleNLP Trainers:
  launch: '\*\*\* Running training \*\*\*'
  resume: 'Continuing training from|Loading model from \S*checkpoint-\d'

Paddle's launcher:
  launch: '-  ?Configuration Arguments'

paddle.Model.fit:
  evaluation_begins: '\b(?:Eval|Predict) begin\.\.\.'
  evaluation_ends: '\b(?:Eval|Predict) samples: \d'

PaddleOCR:
  cue: '(?:nan|inf)x'
  rewrite: {'\b(nan|inf)x{1,4}\b': '\1'}
  launch: 'ppocr INFO: train with paddle'

PaddleClas:
  evaluation: '\]\[Avg\]'

PaddleVideo:
  evaluation: '\bEND epoch'

Megatron-LM:
  launch: '- arguments -'
  resume: 'successfully loaded checkpoint'

NeMo:
  losses: [reduced_train_loss]

torchtitan:
  losses: [loss_metrics_global_avg_loss, global_avg_loss]
  launch: 'Starting job: '
  resume: 'Loading the checkpoint'

OLMo:
  cue: '\(group \d'
  rewrite: {'(?i)\b(lr) \(group (\d+)\)': '\1_group\2'}
  losses: [train_cross_entropy_loss, train_ce_loss]

Composer:
  losses: [train_loss_train_total, loss_train_total]

Lightning:
  resume: 'Restored all states from'

Levanter:
  cue: 'Progress on:'
  rewrite:
    '(?<=\d)kit/': 'e3it/'
    'Progress on:(\w{1,20}) ([\d.e]+)it/\S+ rate:.{0,99}postfix:(.*)': '\1: \2it [0s, \3]'

Fast-LLM:
  evaluation: '\.(?:validation|test) @'

nanoGPT:
  estimate: '\bstep \d+: train loss \S{1,30}, val loss'

build-nanogpt:
  cue: '^\d+ (?:train|val) '
  rewrite: {'^(\d+) (train|val) (?=\S+$)': 'step \1, \2 loss '}

llm.c:
  cue: '^s:\d+ trl:'
  rewrite: {'^s:(\d+) trl:': 'step \1, loss '}

# It rounds its steps, as in `step:2K`. steps.py restores them from the exact ones before.
LeRobot:
  cue: '(?i:steps?|iter|iteration)[:= ]{1,3}[\d.]{1,9}[kKM]\b'
  rewrite:
    '\b((?i:(?:global_)?steps?|iter|iteration)[:= ]{1,3}[\d.]{1,9})[kK]\b': '\1e3'
    '\b((?i:(?:global_)?steps?|iter|iteration)[:= ]{1,3}[\d.]{1,9})M\b': '\1e6'

fairseq:
  fallback: '\bepoch \d+ \| loss .*\| num_updates \d|"train_num_updates"'

timm:
  cue: 'Train: \d+ \['
  rewrite: {'\bTrain: (\d+) \[ {0,9}(?=\d+/)': 'epoch \1, batch '}

DETR:
  evaluation: '\bAveraged stats:'

ESPnet:
  cue: '\depoch:'
  rewrite: {'\b(\d+)epoch:(\w{1,9}):\d+-(\d+)batch:': '\2 epoch \1, batch \3,'}
  fallback: '\depoch results:'

WeNet:
  cue: '\bTRAIN Batch |\bCV '
  rewrite:
    '\b(TRAIN|CV) Batch (\d+)/(?=\d)': '\1 epoch \2, batch '
    '\bCV (?=epoch|\|)': 'valid '

# `tot_loss` is a running mean.
icefall:
  cue: 'tot_loss\['
  rewrite: {'\bloss\[(loss=[^\]]{0,400})\], tot_loss\[[^\]]{0,400}\]': '\1'}

Marian:
  cue: ' : Up\. '
  rewrite: {'\bEp\. (\d+) : Up\. (?=\d)': 'epoch \1, update '}

DLLogger:
  cue: '"step": \['
  rewrite: {'"step": \[(\d+), (\d+)\]': '"epoch": \1, "step": \2'}

mllog:
  cue: '"key": "'
  rewrite: {'"key": "([\w/ ]{1,60})", "value": (?=[-\dNI"])': '"\1": '}
  fallback: ':::MLL'

# `[1,200] loss: 2.5` is an epoch and a batch, and no thousand.
PyTorch's tutorial:
  cue: '\[\d+,\d+\]'
  rewrite: {'\[(\d+),(\d+)\](?= {0,9}[Ll]oss)': '[\1, \2]'}

# `[Loss] 4.8`
Labels in brackets:
  cue: '(?i:loss|step|iter|epoch|lr)\]'
  rewrite: {'(?i)\[((?:\w{1,20} )?(?:loss|step|iter|epoch|lr))\](?= {0,9}(?:[-\d]|nan|inf))': '| \1: '}

# `step10 loss4.8`
Labels with no space:
  cue: '(?i:(?:step|iter|epoch|batch|loss)\d|loss(?:nan|inf))'
  rewrite:
    '(?i)\b(step|iter|epoch|batch|loss(?=\d+\.\d))(?=\d+\b(?![''"]? ?[:=] ?-?\d))': '\1 '
    '(?i)\bloss(nan|inf(?!o))': 'loss \1 '

# `Loss at step 10: 2.5`, and `After 10 steps, loss on training batch is 2.5`
Sentences:
  cue: '(?i:(?:loss|cost) (?:\(|at |after |for |in |on |@ |[-=]>)|after \d)'
  rewrite:
    ? '(?i)\b((?:\w{1,20} )?(?:loss|cost))(?: \([a-z ]{1,40}\))? (?:at|after|for|in|on|@)
      ((?:global )?(?:step|iter|iteration|(?:mini-?)?batch|epoch)) ?#?(\d+) ?(?::|=| is )'
    : '\2 \3, \1: '
    '(?i)\bafter (\d+) (?:training )?(step|iteration|batch|epoch)(?:e?s|\(s\))?': '\2 \1,'
    '(?i)\bloss (?:on (?:the )?training (?:batch|data) is|[-=]>)': 'loss: '

# `1.2 x 10^-3`
Powers of ten:
  cue: '[x*×] ?\d+(?:\^|\*\*)'
  rewrite: {'(?<=\d) ?[x*×] ?10(?:\^|\*\*)[({]?([-+]?\d+)[)}]?': 'e\1'}

Chinese:
  cue: '[一-鿿]'
  rewrite:
    '第 ?(\d+) ?[个次]?(?:步|迭代|批次?|step|batch)': ' step \1, '
    '第 ?(\d+) ?[个次]?(?:轮|epoch)': ' epoch \1, '
    '(?:训练|全局|当前|总)?(?:步数|步骤|迭代(?:次数)?)|训练次数|训练步': ' step '
    '(?:训练)?(?:轮次|轮数|周期)': ' epoch '
    '批次(?!大小)': ' batch '
    '(?:验证|评估|评测|测试)(?:数据)?集?(?:上的?|阶段|结果)?(?:平均)?': ' eval '
    '最[佳优终]|保存': ' best '
    '(?:训练集?|当前)?平均损失值?': ' avg loss '
    '总损失值?': ' total loss '
    '(?:训练集?|当前|(?<![\u4e00-\u9fff]))损失(?:函数)?值?[为是]?': ' loss '
    '(?:当前)?学习率': ' lr '
    '梯度范数': ' grad norm '
