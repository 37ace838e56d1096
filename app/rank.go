package app

import (
	"strconv"

	"tracedeck/capture/trace"
)

// launcherRank is this process's rank in a parallel job, or trace.Null. Launchers nest, and the innermost counts:
// Slurm starts MPI, and either may start one torchrun on each node.
func launcherRank(getenv func(string) string) int64 {
	first := func(variables ...string) int64 {
		for _, variable := range variables {
			if number, err := strconv.ParseUint(getenv(variable), 10, 31); err == nil {
				return int64(number)
			}
		}
		return trace.Null
	}
	// A RANK alone may be a container's, which every MPI process in it inherits.
	isWorker := getenv("TORCHELASTIC_RUN_ID") != "" || getenv("LOCAL_RANK") != ""
	if rank := first("RANK"); isWorker && rank != trace.Null && first("WORLD_SIZE") >= first("OMPI_COMM_WORLD_SIZE", "PMI_SIZE") {
		return rank
	}
	return first("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK",
		"PALS_RANKID", "RANK", "FLUX_TASK_RANK", "SLURM_PROCID")
}
