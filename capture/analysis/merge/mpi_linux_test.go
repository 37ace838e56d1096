package merge_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func run(t *testing.T, got testkit.Outcome) testkit.Outcome {
	t.Helper()
	if got.Status != 0 {
		t.Fatalf("status %d:\n%s%s", got.Status, got.Stdout, got.Stderr)
	}
	return got
}

func TestAnOpenMPIJob(t *testing.T) {
	t.Parallel()
	flags, err := exec.Command("sh", "-c", "mpicc.openmpi --showme:compile && mpicc.openmpi --showme:link").Output()
	if err != nil {
		t.Fatalf("Open MPI is not installed: %v", err)
	}
	program := testkit.Compile(t, "testdata/mpi/ranks.c", append(strings.Fields(string(flags)), "-lOpenCL")...)
	u := testkit.NewUser(t)
	// The job stays on this machine. Ranks talk through shared memory, and mpirun, which listens on every address, has a
	// network of its own with nothing but loopback.
	u.Setenv("TMPDIR="+u.Dir, "HWLOC_COMPONENTS=-gl,-opencl", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_osc=sm",
		"OMPI_MCA_btl_vader_single_copy_mechanism=none", "OMPI_MCA_plm=isolated", "OMPI_MCA_oob_tcp_if_include=lo",
		"OMPI_MCA_if_base_do_not_resolve=1", "OMPI_MCA_mpi_yield_when_idle=1", "PMIX_MCA_ptl_tcp_if_include=lo", "PMIX_MCA_gds=hash")
	run(t, u.Unshared("--net", "sh", "-c", `PATH=$PATH:/usr/sbin; ip link set lo up && exec "$@"`, "sh",
		"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "4",
		testkit.Binary(t), "record", "-o", "run.{rank}.tdk", "--", program).Wait())
	merged := run(t, u.Run("merge", "run.3.tdk", "run.1.tdk", "run.0.tdk", "run.2.tdk", "-o", "job.tdk"))
	if !strings.Contains(merged.Stderr, "line up exactly") {
		t.Errorf("merge said: %s", merged.Stderr)
	}
	job := tracetest.Open(t, filepath.Join(u.Dir, "job.tdk"))
	tracetest.Expect(t, job, `select p.id, p.rank, count(*), max(d.idx) from dispatches d join processes p on p.id = d.process_id
		join calls c on c.id = d.call_id and c.process_id = p.id join queues q on q.id = d.queue_id and q.process_id = p.id group by 1`,
		"1|0|3|2\n2|1|3|2\n3|2|24|23\n4|3|3|2")
	// The barriers are the proof of the alignment: no rank begins a step before every rank has finished the one before.
	tracetest.Expect(t, job, `with steps as (select idx / iif(rank = 2, 8, 1) step, min(start_ns) first, max(end_ns) last
		from dispatches join processes p on p.id = process_id group by 1)
		select count(*) from steps a join steps b on b.step = a.step + 1 where b.first >= a.last`, "2")
	tracetest.Expect(t, job, "select substr(message, 1, 12) from findings where rule = 'rank_imbalance'", "Rank 2 spent")
}

func TestOtherLaunchersGiveTheRank(t *testing.T) {
	t.Parallel()
	for _, variables := range [][]string{{"PMI_RANK=5"}, {"SLURM_PROCID=5"}, {"RANK=5", "SLURM_PROCID=0"}} {
		u := testkit.NewUser(t)
		u.Setenv(variables...)
		run(t, u.Run("record", "-o", "run.{rank}.tdk", "--", "true"))
		tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "run.5.tdk")), "select rank from processes", "5")
	}
}

// TestRealCapturesOfEveryModuleAddUp goes through the readers that depend on how ids are numbered.
func TestRealCapturesOfEveryModuleAddUp(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	steady := testkit.Compile(t, "testdata/panel/steady.c", "-lOpenCL")
	a := u.Record("-w", "All", "--", steady, "2")
	u.Setenv("RANK=1")
	b := u.Record("-w", "All", "--", steady, "3")
	run(t, u.Run("merge", a.Path(), b.Path(), "-o", "both.tdk"))
	both := tracetest.Open(t, filepath.Join(u.Dir, "both.tdk"))
	const calls = "select name, args, end_ns - start_ns from calls order by id"
	tracetest.Expect(t, both, calls, tracetest.Query(t, a, calls)+"\n"+tracetest.Query(t, b, calls))
	const leaves = `select f.function, s.weight from cpu_samples s join cpu_stacks k on k.id = s.stack_id
		join cpu_frames f on f.location_id = k.location_id order by s.time_ns, s.tid, f.depth`
	tracetest.Expect(t, both, leaves, tracetest.Query(t, a, leaves)+"\n"+tracetest.Query(t, b, leaves))
	tracetest.Expect(t, both, "select sum(self_samples) = (select sum(samples) from cpu_samples), (select count(*) from cpu_events) from functions", "1|1")
	tracetest.Expect(t, both, "select count from statistics where event_table = 'dispatches'", "5")
	tracetest.Expect(t, both, "select distinct device from sensors where device like 'Program%'", "Program of capture.tdk\nProgram of rank 1")
	run(t, u.Run("report", "both.tdk"))
}
