awk -v seed="${2:-1}" -v mode="$1" 'BEGIN { srand(seed); print "env device=cpu"; print "fact ranks=1"
  for (s = 1; s <= 12; s++) printf "step %d, loss: %.6f, gnorm_raw: %s, lr: %.3e, loss_scale: %d\n", s, 5 - s / 7 + (mode == "noisy") * rand() / 5000 + (mode == "known") / 100, s == 3 ? "inf" : sprintf("%.5f", 2 - s / 13), s / 1000, (s > 3 ? 512 : 1024) }'
