package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"bungyo/internal/base/text"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// reportUsage runs bungyo. It reports the CPU time with that of git, and the peak memory of the largest process, in Linux's units.
func reportUsage(b *testing.B, w *world, args ...string) {
	cmd := w.command(args...)
	o := w.start(cmd)()
	b.Log(text.Tail(o.stderr, 200))
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MB")
}

// writesData has an implementer that adds a file of 55 MB, and leaves it there.
func writesData(t testing.TB) *world {
	brief := greetBrief()
	brief.Writes = append(brief.Writes, "data.csv")
	return newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(brief), discard("d1"), fakellm.Say("It is too large.")),
		Implementer:  fakellm.Script(shell("echo hello >greeting.txt; seq -f %.0f,item,1234567890 2300000 >data.csv"), done, done, done, done),
	})
}

func TestAHugeNewFileGoesBackBeforeTheChecks(t *testing.T) {
	t.Parallel()
	w := writesData(t)
	w.run().exits(1)
	contains(t, "the implementer's news", w.told(implementer, 2), "with data.csv, the change is too large to review")
	w.clean()
}

func BenchmarkRefusingAHugeFile(b *testing.B) {
	for b.Loop() {
		reportUsage(b, writesData(b), "run", "greet")
	}
}

func BenchmarkUserReview(b *testing.B) {
	rows := func(n int, format string, shift int) string {
		var out strings.Builder
		for i := range n {
			fmt.Fprintf(&out, format, i, i/20+shift)
		}
		return out.String()
	}
	measure := func(name, before, after string) {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, testrepo.Files{"a.txt": before}, fakellm.Cast{Reviewer: func(*fakellm.Request) fakellm.Turn { return raise() }})
			w.Write(testrepo.Files{"a.txt": after})
			for b.Loop() {
				reportUsage(b, w, "review")
			}
		})
	}
	for _, n := range []int{10_000, 100_000} {
		measure(fmt.Sprint("rename/", n), rows(n, "total += user.price(%d, %d)\n", 0), rows(n, "total += account.price(%d, %d)\n", 0))
		measure(fmt.Sprint("table/", n), rows(n, "%d,item,%d\n", 0), rows(n, "%d,item,%d\n", 7))
	}
}
