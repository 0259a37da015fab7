// Package project remembers a repository's own checks: the commands that its CI files, hooks and scripts
// run, whether they work here, how long they take, and which tests are red or flaky.
//
// A scout names the commands, so they run only in the sandbox, with no network and no prompt. What is
// remembered only informs. Whatever lets a change land, or excuses a test, must be run for that request.
package project

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// Quick is the longest that a lint may take and still be run on every change.
const Quick = 30 * time.Second

const maxChecks = 8

const (
	// startLimit is how long a test command gets to show that it cannot even start.
	startLimit = 500 * time.Millisecond
	// maxStartWait bounds the wait for that, which includes making a copy.
	maxStartWait = 2 * time.Second
)

// A Kind says what a check is for.
type Kind string

// The kinds. A lint may also check types or format.
const (
	Test Kind = "test"
	Lint Kind = "lint"
)

// A Named check is one that a scout has found.
type Named struct {
	Command string `json:"command"`
	Kind    Kind   `json:"kind"`
}

// A Check is a named check, and what its last run on unchanged files showed. Verdict is "" until there was one.
type Check struct {
	Named
	Verdict check.Verdict `json:"verdict,omitempty"`
	Summary string        `json:"summary,omitempty"`
	Seconds float64       `json:"seconds,omitempty"`
	Runs    int           `json:"runs,omitempty"`
}

func (c Check) slow() bool { return c.Seconds >= Quick.Seconds() }

// A memory is all that is known of a repository's checks, as it is stored.
type memory struct {
	// Sources identifies the content of the files that the checks were learnt from.
	Sources string  `json:"sources"`
	Learnt  bool    `json:"learnt"`
	Checks  []Check `json:"checks"`
	// Excused are the red tests that a review has let pass. Flaky tests have both failed and passed on one tree.
	Excused []string `json:"excused,omitempty"`
	Flaky   []string `json:"flaky,omitempty"`
}

// Options are what [Checks] works with.
type Options struct {
	Repo *workspace.Repo
	// Sandbox runs the checks. If it confines nothing, none is run.
	Sandbox *sandbox.Sandbox
	Timeout time.Duration
	Env     []string
	// File keeps the memory between sessions. With "", nothing is kept.
	File string
}

// Checks is what is known of one repository's checks. It is safe for concurrent use, and a nil one knows nothing.
type Checks struct {
	options Options
	trying  sync.WaitGroup

	startLimit, maxStartWait time.Duration

	mu      sync.Mutex
	memory  memory
	sources []string
	// stopTrying is nil unless checks are being tried.
	stopTrying context.CancelFunc
}

// New returns checks of which nothing is known until [Checks.Recall].
func New(options Options) *Checks {
	return &Checks{options: options, startLimit: startLimit, maxStartWait: maxStartWait}
}

// Recall reads what is remembered, and forgets it if the files that it was learnt from have changed.
func (p *Checks) Recall() {
	sources, digest := readSources(p.options.Repo)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sources = sources
	if p.options.File != "" {
		p.memory = memory{}
		if json.Unmarshal(disk.Head(p.options.File, disk.NoLimit, 0), &p.memory) != nil {
			p.memory = memory{} // it can be learnt again
		}
	}
	if p.memory.Sources != digest {
		p.memory = memory{Sources: digest}
	}
}

func (p *Checks) known() memory {
	if p == nil {
		return memory{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.memory
	m.Checks = slices.Clone(m.Checks)
	return m
}

// update changes the memory, and stores it if that made a difference. If it cannot be stored, it is learnt again.
func (p *Checks) update(change func(*memory)) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	encode := func() string {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false) // the user may edit the file
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(p.memory) // it holds only text and numbers
		return p.options.Repo.Secrets().Redact(out.String())
	}
	before := encode()
	change(&p.memory)
	if after := encode(); after != before && p.options.File != "" {
		_ = disk.Replace(p.options.File, []byte(after))
	}
}

// Learn takes a scout's answer to [Checks.Question], which is nil if it gave none, and starts to try the checks.
// If they are new, it waits a moment, so that the first brief does not rely on a test command that fails at once.
func (p *Checks) Learn(ctx context.Context, named []Named) {
	hasNewTests := false
	p.update(func(m *memory) {
		if named == nil || m.Learnt {
			return
		}
		m.Learnt = true
		for _, n := range named[:min(len(named), maxChecks)] {
			c := Check{Named: Named{Command: strings.TrimSpace(n.Command), Kind: Kind(text.Plain(string(n.Kind)))}}
			if c.Kind != Test { // such as "format" or "types"
				c.Kind = Lint
			}
			isRepeat := slices.ContainsFunc(m.Checks, func(old Check) bool { return old.Command == c.Command })
			if !isRepeat && c.Command != "" && sandbox.CheckLine(c.Command) == nil {
				m.Checks = append(m.Checks, c)
				hasNewTests = hasNewTests || c.Kind == Test
			}
		}
	})
	if !hasNewTests {
		p.Try()
		return
	}
	waiting, started := context.WithTimeout(ctx, p.maxStartWait)
	defer started()
	if p.startTrying(started) {
		<-waiting.Done()
	}
}

// Observe notes how a command ended on files that no work had changed.
func (p *Checks) Observe(r check.Result) {
	if r.Host || r.Expect != "" { // that is another check
		return
	}
	p.update(func(m *memory) {
		for i, c := range m.Checks {
			if c.Command == r.Command {
				summary := p.options.Repo.Secrets().Redact(summaryOf(r))
				m.Checks[i] = Check{Named: c.Named, Verdict: r.Verdict, Summary: summary, Seconds: r.Seconds, Runs: c.Runs + 1}
			}
		}
	})
}

// Excuse notes the red tests that a review has let pass, and those that were seen to be flaky.
func (p *Checks) Excuse(red, flaky []string) {
	p.update(func(m *memory) {
		m.Excused = text.Union(m.Excused, red)
		m.Flaky = text.Union(m.Flaky, flaky)
	})
}

// Excused returns the tests that [Checks.Excuse] was given.
func (p *Checks) Excused() (red, flaky []string) {
	m := p.known()
	return m.Excused, m.Flaky
}

// Lints returns the lints to run on a change. One that has not been tried yet may turn out to be slow.
func (p *Checks) Lints() []string {
	var commands []string
	for _, c := range p.known().Checks {
		if c.Kind == Lint && !c.slow() && p.confined() {
			commands = append(commands, c.Command)
		}
	}
	return commands
}
