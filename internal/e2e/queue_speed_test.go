package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

var (
	queueItems = flag.Int("items", 8, "the length of BenchmarkQueue's list")
	modelTime  = flag.Duration("model-time", 30*time.Second, "how long the models take for one of its items")
	goTests    = flag.Bool("go-tests", true, "check its items with `go test`, and not with a script that takes no time")
)

// slowly has a player take a share of the models' time over each turn.
func slowly(share float64, player fakellm.Player) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		turn := player(r)
		turn.Delay = time.Duration(share * float64(*modelTime))
		return turn
	}
}

// goItemCast adds a function and its test for each item.
func goItemCast() fakellm.Cast {
	cast := backlogCast()
	cast.Orchestrator = func(r *fakellm.Request) fakellm.Turn {
		item := itemOf(r)
		brief := event.Brief{Spec: "Write " + item, Writes: []string{item + ".go", item + "_test.go"}}
		brief.Acceptance = []event.Acceptance{{Command: "go test ."}}
		return fakellm.Script(implement(brief), accept("d1"))(r)
	}
	cast.Implementer = func(r *fakellm.Request) fakellm.Turn {
		item := itemOf(r)
		code := create(item+".go", "package pflag; func "+item+"() int { return 1 }")
		test := create(item+"_test.go", `package pflag; import "testing"; func Test_`+item+"(t *testing.T) { if "+item+"() != 1 { t.Fail() } }")
		return fakellm.Script(together(code, test), done)(r)
	}
	return cast
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// timeQueue runs TODO.md, and returns its time, its CPU time with that of its commands, and on Linux bungyo's own peak memory.
func (w *world) timeQueue(jobs int) (took, cpu time.Duration, megabytes float64) {
	budget := strconv.Itoa(max(10, *queueItems/2)) // as a user would give it: too tight a one makes calls wait
	cmd := exec.CommandContext(w.t.Context(), binary, "queue", "TODO.md", "--budget", budget, "--jobs", strconv.Itoa(jobs))
	cmd.Dir = w.Dir
	cmd.Env = w.Env
	began, wait, ended := time.Now(), w.start(cmd), make(chan outcome)
	go func() { ended <- wait() }()
	for {
		select {
		case o := <-ended:
			o.exits(0)
			return time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), megabytes
		case <-time.After(100 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if m := peakMemory.FindSubmatch(status); m != nil {
				kilobytes, _ := strconv.ParseFloat(string(m[1]), 64)
				megabytes = kilobytes / 1024
			}
		}
	}
}

// BenchmarkQueue runs a list on spf13/pflag, 8 items at a time. The ideal time is that of the models alone.
// No queue can reach it, since each review waits for a check, which takes over 2 seconds of a core here.
func BenchmarkQueue(b *testing.B) {
	const jobs = 8
	cast := backlogCast()
	if *goTests {
		cast = goItemCast()
	}
	report := fakellm.Script(fakellm.Use("report", `{"answer":"","refs":[]}`))
	w := newWorld(b, backlogFiles(*queueItems), fakellm.Cast{ // the orchestrator and the implementer take two turns each
		Scout: slowly(0.15, report), Orchestrator: slowly(0.25, cast.Orchestrator),
		Implementer: slowly(0.15, cast.Implementer), Committer: slowly(0.05, cast.Committer),
	})
	paths, err := exec.Command("sh", "-c", "go list -m -f {{.Dir}} github.com/spf13/pflag && go env GOCACHE").Output()
	if err != nil {
		b.Fatal(err)
	}
	source, cache, _ := strings.Cut(strings.TrimSpace(string(paths)), "\n")
	w.Env = append(w.Env, "GOCACHE="+cache, "GOFLAGS=-buildvcs=false", "GOPROXY=off")
	w.Shell("cp -R " + source + "/. . && chmod -R u+w . && go test .")
	w.Commit("Add pflag", testrepo.Files{})

	took, cpu, megabytes := w.timeQueue(jobs)
	ideal := time.Duration((*queueItems+jobs-1)/jobs) * *modelTime
	b.ReportMetric(float64(took), "ns/op")
	b.ReportMetric(float64(took)/float64(ideal), "x-ideal")
	b.ReportMetric(cpu.Seconds()/float64(*queueItems), "cpu-s/item")
	b.ReportMetric(megabytes, "MB")
	if !*goTests {
		w.wroteEachItem("refs/heads/bungyo", *queueItems)
		return
	}
	w.Shell(`test $(git branch --list 'bungyo/*' | wc -l) = ` + strconv.Itoa(*queueItems) + ` || exit
		git for-each-ref --format='%(refname)' refs/heads/bungyo | xargs -n 1 -P 4 sh -ec '
			mkdir -p ../tested/$0; git archive $0 | tar -xC ../tested/$0; cd ../tested/$0; go test -vet=off -gcflags="-N -l" .'`)
}
