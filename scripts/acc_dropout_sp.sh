#!/usr/bin/env bash
# Dropout under sequence parallel, with PaddleNLP's seeds.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${dropout[@]}" --mp_degree 2 --sequence_parallel true --dropout_seeds paddlenlp "$@"
