// Bench prints what the same coding work costs through bungyo and through Claude Code, with scripted models.
// README.md in this directory has the method.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tiktoken-go/tokenizer/codec"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm/catalogue"
)

const fable, luna = "claude-fable-5", "gpt-5.6-luna"

var (
	//go:embed setup.sh
	setup string
	// pauses are those of the user between requests, in turn.
	pauses = []time.Duration{time.Minute, 8 * time.Minute, 20 * time.Minute}
	o200k  = codec.NewO200kBase()
)

// workloads are lists of requests in one conversation. Each task is named after its package.
var workloads = map[string][]string{
	"tiny": {"ring"}, "small": {"hex"}, "medium": {"csv"}, "large": {"syntax"},
	"day": {"hex", "ring", "quotedprintable", "list", "heap", "csv", "html", "base32"},
}

func main() {
	peers := flag.String("peers", "", "the `directory` that holds both claude and codex, to measure them too")
	only := regexp.MustCompile("")
	flag.TextVar(only, "run", only, "measure only the lines whose name, such as small/bungyo, matches this `regexp`")
	flag.Parse()
	if err := printCosts(os.Stdout, *peers, only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// printCosts builds bungyo, and prints each cost as it is measured. It stops at a void run.
func printCosts(out io.Writer, peers string, only *regexp.Regexp) error {
	scratch, err := os.MkdirTemp("/var/tmp", "bungyo-bench-") // Codex refuses a home under /tmp
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	paths, err := exec.Command("sh", "-c", `go build -ldflags='-s -w' -o "$0" bungyo && go env GOROOT GOCACHE`, scratch).Output()
	if err != nil {
		return fmt.Errorf("bungyo does not build; try `go build .`: %w", err)
	}
	m := machine{scratch: scratch}
	m.goroot, m.gocache, _ = strings.Cut(strings.TrimSpace(string(paths)), "\n")
	m.path = scratch + ":" + m.goroot + "/bin:" + os.Getenv("PATH")
	if peers != "" {
		dir, err := filepath.Abs(peers)
		_, noClaude := exec.LookPath(dir + "/claude")
		_, noCodex := exec.LookPath(dir + "/codex")
		if err := errors.Join(err, noClaude, noCodex); err != nil {
			return fmt.Errorf("-peers needs a directory with both programs: %w", err)
		}
		m.path = scratch + ":" + dir + ":" + m.path
	}

	for _, workload := range []string{"tiny", "small", "medium", "large", "day"} {
		for _, a := range agents(peers != "") {
			name := workload + "/" + a.name
			if skipped := a.queue && workload != "day"; skipped || !only.MatchString(name) {
				continue
			}
			dollars, err := m.measure(a, workload)
			if err != nil {
				return fmt.Errorf("%s is void: %w", name, err)
			}
			fmt.Fprintf(out, "%-24s $%.3f\n", name, dollars)
		}
	}
	return nil
}

// tokens counts with OpenAI's tokenizer for both vendors, since Anthropic's is not public.
func tokens(text string) int {
	n, _ := o200k.Count(text) // only a time limit can fail it, and none is set
	return n
}

// A machine is what all runs share.
type machine struct{ scratch, goroot, gocache, path string }

// measure returns the dollars that a workload costs through an agent at list prices, or why the run is void.
func (m machine) measure(a agent, workload string) (dollars float64, err error) {
	var tasks []*task
	var usage []event.Usage
	for _, name := range workloads[workload] {
		t, err := loadTask(m.goroot, name)
		if err != nil {
			return 0, err
		}
		tasks = append(tasks, t)
		usage = append(usage, t.floor()...)
	}
	if a.command != "" {
		usage, err = m.play(a, tasks, filepath.Join(m.scratch, a.name+"-"+workload))
	}
	for _, u := range usage {
		u.Provider = catalogue.VendorOf(u.Model)
		cost := ledger.NewPrices(nil).Cost(u)
		if cost == nil {
			return 0, fmt.Errorf("%s has no price", u.Model)
		}
		dollars += *cost
	}
	return dollars, err
}

// floor is what a task uses if each thing that it needs is read or written once, with no prompt and no cache.
func (t *task) floor() []event.Usage {
	think := t.thinking()
	lead := event.Tokens{Input: tokens(t.words("request") + t.design + t.reviewed.patch() + t.edits[len(t.edits)-1].patch())}
	lead.Output = think.design + max(think.review, think.accept) + tokens(t.words("spec")+t.words("answer"))
	if !t.tiny() {
		lead.Output += tokens(t.words("finding"))
	}
	usage := []event.Usage{{Model: fable, Tokens: lead}}
	for _, e := range t.edits {
		usage = append(usage, event.Usage{Model: luna, Tokens: event.Tokens{Output: tokens(e.patch())}})
	}
	return usage
}

// play gives an agent each task in turn or, as a queue, all at once.
// It starts with empty prompt caches, and with a new repository and home under root.
func (m machine) play(a agent, tasks []*task, root string) (usage []event.Usage, err error) {
	var current atomic.Pointer[script]
	scripts := make([]*script, len(tasks))
	var elapsed atomic.Int64
	server, err := fakellm.Start(func(r *fakellm.Request) fakellm.Turn {
		if a.queue {
			return scripts[max(0, slices.IndexFunc(tasks, func(t *task) bool { return t.isSubjectOf(r) }))].play(r)
		}
		return current.Load().play(r)
	})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	server.Now = func() time.Time { return time.Unix(0, elapsed.Load()) }
	server.Tokenizer = tokens
	server.Lenient = strings.HasPrefix(a.name, "claude")

	repo := filepath.Join(root, "repo")
	shell := func(script string, arguments ...string) error {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, arguments...)...)
		cmd.Dir = repo
		cmd.Env = append(server.Env(), "PATH="+m.path, "HOME="+root+"/home", "GOCACHE="+m.gocache, "GOTOOLCHAIN=local", "GOPROXY=off",
			"GOFLAGS=-buildvcs=false", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%.40s: %w: %.2000s", script, err, out)
		}
		return nil
	}
	for _, t := range tasks {
		err = errors.Join(err, write(repo, t.start), write(root+"/expected", t.final))
	}
	if err := errors.Join(err, shell(setup)); err != nil {
		return nil, err
	}
	var ran error
	if a.queue {
		var list []string
		for i, t := range tasks {
			scripts[i] = &script{left: a.roles(t, 1, repo)}
			list = append(list, t.words("request"))
		}
		ran = shell(`printf -- '- %s\n' "$@" | `+a.command+` && git merge -q --no-edit $(git branch --list 'bungyo/*')`, list...)
	}
	command := a.command
	for i, t := range tasks {
		if !a.queue {
			scripts[i] = &script{left: a.roles(t, i+1, repo)}
			current.Store(scripts[i])
			ran = shell(command+` "$1" && git commit -qam "Finish $2"`, t.words("request"), t.Dir)
		}
		right := shell(`diff -r "$1" "../expected/$1" && go test "./$1"`, t.Dir)
		if err := errors.Join(scripts[i].verdict(), ran, right); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Dir, err)
		}
		command = a.command + " --continue"
		elapsed.Add(int64(pauses[i%len(pauses)]))
	}
	for _, r := range server.Requests() {
		usage = append(usage, r.Billed...)
	}
	return usage, nil
}

func write(dir string, files map[string]string) (err error) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}
