package delegation

import (
	"errors"
	flags "flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/testkit/testrepo"
)

var seeds = flags.Int("seeds", 6, "how many random sessions to play")

// TestWhateverLandsWasShownCheckedNoticedAndApproved plays random calls, failures, changes
// of settings, edits by the user and restarts. It judges by what the reviewer, the
// check and the user were really given, and never by the machine's own record.
func TestWhateverLandsWasShownCheckedNoticedAndApproved(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newPlayer(t, uint64(seed))
			for range 70 {
				p.move()
			}
			if p.landings == 0 {
				t.Error("nothing landed, so this seed proved nothing")
			}
		})
	}
}

// A player is an erratic orchestrator, implementer, user and machine.
type player struct {
	h      *harness
	random *rand.Rand

	written   int
	shown     map[string]bool   // the lines that the reviewer has
	approved  map[string]string // by delegation, the last diff that the user said yes to
	blocked   map[string]bool   // delegations whose latest review raised a blocking finding
	flagged   map[string]bool   // delegations of which the reviewer was told that no check covers them
	confirmed map[string]bool   // those of them that it confirmed after that
	retry     func()            // the call that failed, if any
	landings  int
	history   []string
}

var workerLine = regexp.MustCompile(`line \d+ of the work`)

func newPlayer(t *testing.T, seed uint64) *player {
	p := &player{
		h:         newHarness(t),
		random:    rand.New(rand.NewPCG(seed, 0)),
		shown:     map[string]bool{},
		approved:  map[string]string{},
		blocked:   map[string]bool{},
		flagged:   map[string]bool{},
		confirmed: map[string]bool{},
	}
	p.h.extension = ".sh"
	p.h.blindTo = func(id string) bool { return strings.ContainsAny(id, "258") }
	p.h.lines = p.lines
	p.h.answer = p.answer
	p.h.stored = p.maybeCrash
	p.h.checking = func() error { return p.failsWithChance(5) }
	p.changeSettings()
	return p
}

func (p *player) chance(percent int) bool { return p.random.IntN(100) < percent }

func (p *player) failsWithChance(percent int) error {
	if p.chance(percent) {
		return errInjected
	}
	return nil
}

func (p *player) maybeCrash(events []event.Event) error {
	rec := savedRecord(events)
	switch {
	case rec.ID == "" || rec.Next == stepWork: // these come from two goroutines, in no fixed order
		return nil
	case !rec.Landing.Started.IsZero():
		return p.failsWithChance(40)
	}
	return p.failsWithChance(3)
}

func (p *player) lines() (lines []string) {
	if p.chance(5) {
		return nil
	}
	for range 1 + p.random.IntN(24) {
		p.written++
		lines = append(lines, fmt.Sprintf("line %d of the work", p.written))
	}
	if p.chance(15) {
		lines = append(lines, "broken")
	}
	return lines
}

func (p *player) answer(prompt event.Prompt) event.Decision {
	if p.chance(10) {
		return event.Decision{}
	}
	p.approved[prompt.Delegation] = prompt.Detail
	return event.Decision{Yes: true}
}

func (p *player) changeSettings() {
	p.h.options.PageBytes = []int{400, 800, 100 << 10}[p.random.IntN(3)]
	p.h.options.Confirm = p.chance(80)
	p.h.restart()
}

func (p *player) move() {
	switch n := p.random.IntN(100); {
	case n < 18:
		p.note("change the settings and restart")
		p.changeSettings()
	case n < 23:
		p.note("the user edits a file")
		p.h.checkout.Write(testrepo.Files{"user.txt": fmt.Sprintln("edit", p.random.Int())})
	case n < 26:
		p.note("compact")
		p.h.store(p.h.manager.Forget())
		p.retry = nil
		clear(p.shown)
	case p.retry != nil && p.chance(35):
		p.retry()
	default:
		p.orchestrate()
	}
}

func (p *player) orchestrate() {
	h := p.h
	ctx := h.t.Context()
	call := h.call()
	var open []Summary
	for _, s := range h.manager.Summaries() {
		if s.State.Open() {
			open = append(open, s)
		}
	}
	addsSecond := len(open) == 1 && p.chance(8)
	if len(open) == 0 || addsSecond {
		p.try("implement", func() (agent.Result, error) { return h.implement(call) })
		return
	}
	s := open[p.random.IntN(len(open))]
	switch {
	case p.chance(3):
		p.try("discard "+s.ID, func() (agent.Result, error) { return h.manager.Discard(ctx, call, s.ID) })
	case p.chance(5), s.State != event.InReview && p.chance(85):
		p.try("revise "+s.ID, func() (agent.Result, error) {
			return h.manager.Revise(ctx, call, s.ID, event.Brief{Spec: "Go on."}, false)
		})
	default:
		findings := []event.Finding{}
		p.blocked[s.ID] = p.chance(25)
		if p.blocked[s.ID] {
			findings = append(findings, event.Finding{Problem: "Wrong.", Severity: "critical", Confidence: "high"})
		}
		confirm := p.chance(70)
		if confirm && p.flagged[s.ID] {
			p.confirmed[s.ID] = true
		}
		p.try(fmt.Sprintf("review %s with %d findings", s.ID, len(findings)), func() (agent.Result, error) {
			return h.manager.Review(ctx, call, s.ID, findings, confirm)
		})
	}
}

// try makes a call, and judges whatever it did to the user's files.
func (p *player) try(name string, call func() (agent.Result, error)) {
	p.note(name)
	before := p.h.content(p.h.checkout.Dir)
	result, err := call()
	p.judge(before, p.h.content(p.h.checkout.Dir))
	if err == nil {
		err = p.failsWithChance(5) // the process dies before the result is stored
	}
	p.retry = nil
	switch {
	case err == nil:
		for _, line := range workerLine.FindAllString(p.h.deliver(result, nil), -1) {
			p.shown[line] = true
		}
		if strings.Contains(result.Text, "no check covers") {
			p.flagged[result.Topic.Delegation] = true
		}
	case errors.Is(err, errInjected):
		p.note("  it fails")
		p.retry = func() { p.try(name+" again", call) }
		p.h.restart()
	case !errors.As(err, new(agent.Mistake)):
		p.fail("the call failed: %v", err)
	}
}

func (p *player) judge(before, after string) {
	if after == before {
		return
	}
	p.landings++
	if !p.h.passed[after] {
		p.fail("the check never passed on the files that the user now has:\n%s", after)
	}
	for _, file := range strings.Split(after, "# ")[1:] {
		id, _, _ := strings.Cut(file, ".")
		if strings.Contains(before, "# "+file) {
			continue
		}
		if _, noticed := p.h.noticed.Load(id); !noticed && !p.confirmed[id] {
			p.fail("%s landed, and the check was not seen to notice it, nor was that confirmed", id)
		}
		if p.blocked[id] {
			p.fail("%s landed although its latest review blocked it", id)
		}
		for _, line := range workerLine.FindAllString(file, -1) {
			if !p.shown[line] {
				p.fail("%q landed, and the reviewer was not shown it", line)
			}
			if p.h.options.Confirm && !strings.Contains(p.approved[id], line) {
				p.fail("%q landed, and the user had not approved it", line)
			}
		}
	}
}

func (p *player) note(move string) { p.history = append(p.history, move) }

func (p *player) fail(format string, args ...any) {
	p.h.t.Fatalf("%s\nafter these moves:\n%s", fmt.Sprintf(format, args...), strings.Join(p.history, "\n"))
}
