package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestCutAndPastSecretsReachNoModel(t *testing.T) {
	const past, present = "Ue8Oi2Pl4Mk7Nj9Hb3Gv6Fc1", "zq8Lm2Xv9Rt4Kp7Wn3Hs6Bd1"
	// Git cuts the line that it quotes in a hunk's header at 80 bytes.
	setting := "API_TOKEN=" + present + strings.Repeat("Fg5Jc0Ya", 8) + "\n"
	b := greetBrief()
	b.Writes = append(b.Writes, "settings.txt")
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), accept("d1")),
		Implementer: fakellm.Script(
			shell("git log -p -- .env; cut -c 1-40 settings.txt; echo 6 >>settings.txt; echo hello >greeting.txt"),
			done,
		),
	})
	w.Commit("Add a token by mistake", testrepo.Files{".env": "API_TOKEN=" + past + "\n"})
	w.Remove(".env")
	w.Commit("Remove it", nil)
	w.Write(testrepo.Files{".env": setting, "settings.txt": setting + "1\n2\n3\n4\n5\n"})

	o := w.run().exits(0)
	contains(t, "the command's output", w.told(implementer, 1), "-API_TOKEN=[secret]", "\nAPI_TOKEN=[secret]")
	contains(t, "the diff", w.told(orchestrator, 1), "@@ API_TOKEN=[secret]")
	lacks(t, "all that was said", w.told(implementer, 1)+w.told(orchestrator, 1)+o.stdout, past, present)
	w.holds("settings.txt", setting+"1\n2\n3\n4\n5\n6\n")
	for _, dir := range []string{".local/state/bungyo", ".cache/bungyo"} {
		if info, err := os.Stat(filepath.Join(w.Home, dir)); err != nil || info.Mode() != fs.ModeDir|0o700 {
			t.Errorf("%s is not its owner's alone: %v, %v", dir, info, err)
		}
	}
}

func TestHideTakesAnAbsolutePathAndReportsAMiss(t *testing.T) {
	w := newWorld(t, greeter(), fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), accept("d1")),
		Implementer:  fakellm.Script(shell("cat customers/* node_modules/a/b/*; git log --all -p; echo hello >greeting.txt"), done),
	})
	w.Write(testrepo.Files{"customers/list.csv": "Made-up Trading Ltd\n", "node_modules/a/b/db.sqlite": "Made-up Trading Ltd\n"})
	w.configure(`hide = ["` + w.Path("customers") + `/", "custmers/", "*.sqlite"]`)
	o := w.run().exits(0)
	lacks(t, "the command's output", w.told(implementer, 1), "Made-up Trading")
	contains(t, "the command's output", w.told(implementer, 1), "The files before this change")
	contains(t, "the warnings", o.stdout+o.stderr, "no file matches custmers in hide", "files of installed packages")
	lacks(t, "the warnings", o.stdout+o.stderr, "customers in hide", "sqlite in hide")
}

// BenchmarkLongHistory reports the median time to the first request, and to the result of the first command with a
// cold and a warm cache. The oldest commit holds a password.
func BenchmarkLongHistory(b *testing.B) {
	const password = "Xq7vT2mK9pL4wZ8r"
	for _, commits := range []int{100, 100_000} {
		b.Run(strconv.Itoa(commits), func(b *testing.B) {
			var asked atomic.Bool
			w := newWorld(b, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(done), Scout: func(*fakellm.Request) fakellm.Turn {
				if asked.Swap(true) {
					return reportNothing
				}
				return shell("git show oldest:.env")
			}})
			var history strings.Builder
			for i := range commits {
				name, content := fmt.Sprintf("d%d/f%d", i%40, i%1000), strings.Repeat(fmt.Sprintln("line", i), 10)
				fmt.Fprintf(&history, "commit refs/heads/long\ncommitter a <a@b> %d +0000\ndata 0\n", 1500000000+i)
				fmt.Fprintf(&history, "M 100644 inline %s\ndata %d\n%sD .env\n", name, len(content), content)
				if i == 0 {
					fmt.Fprintf(&history, "M 100644 inline .env\ndata <<E\nDB_PASSWORD=%s\nE\nreset refs/tags/oldest\nfrom refs/heads/long\n", password)
				}
			}
			w.Write(testrepo.Files{"../history": history.String()})
			w.Shell("git fast-import --quiet <../history")
			times := map[string][]time.Duration{}
			for b.Loop() {
				w.Shell("rm -rf ~/.cache/bungyo")
				for _, cache := range []string{"cold", "warm"} {
					asked.Store(false)
					first, began := len(w.server.Requests()), time.Now()
					cmd := w.command("run", "--json", "look")
					o := w.start(cmd)().exits(0)
					lacks(b, "the events", o.stdout, password)
					requests := w.server.Requests()[first:]
					times["request"] = append(times["request"], requests[0].Time.Sub(began))
					times[cache] = append(times[cache], requests[1].Time.Sub(began))
					times[cache+"-cpu"] = append(times[cache+"-cpu"], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
				}
			}
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(float64(all[len(all)/2].Milliseconds()), name+"-ms")
			}
		})
	}
}
