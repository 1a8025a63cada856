#!/bin/sh
# Runs a search, solve or compare on whole machines, with one rank on each:
#
#     sbatch --nodes 4 deploy/slurm/manyply.sbatch solve connect4 --hash 8GiB
#
# Submit it from a folder that every machine can see. MANYPLY names the program, if it is not on the
# PATH. An option of sbatch overrides the same one below.
#SBATCH --job-name=manyply
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=1:00:00
# The search goes on without a machine that fails, unless it is the first.
#SBATCH --no-kill
# Shortly before the time is up, it prints what it has found, as after Ctrl-C.
#SBATCH --signal=INT@60

exec srun --whole --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=0 \
    "${MANYPLY:-manyply}" launch "$@"
