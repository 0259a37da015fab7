package delegation

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

const maxLandings = 50

// A pastLanding is what later work learns from one that has landed in the checkout, in any session.
type pastLanding struct {
	At   time.Time      `json:"at"`
	Base workspace.Tree `json:"base"`
	Tree workspace.Tree `json:"tree"`
	// Saved says that it is only a patch.
	Saved  bool        `json:"saved,omitempty"`
	Checks []pastCheck `json:"checks,omitempty"`
}

// A pastCheck passed on a landed tree. Excused says that some tests failed all the same.
type pastCheck struct {
	event.Acceptance
	Tests   int  `json:"tests,omitempty"`
	Excused bool `json:"excused,omitempty"`
}

// landings are the latest, oldest first.
type landings []pastLanding

func (m *Manager) landings() (all landings) {
	data, _ := os.ReadFile(m.options.LandingsFile) // there is no file before the first landing
	if json.Unmarshal(data, &all) != nil {
		return nil
	}
	return all
}

func (all landings) latest() time.Time {
	if len(all) == 0 {
		return time.Time{}
	}
	return all[len(all)-1].At
}

// listLanding adds the work to the landings.
func (d *delegation) listLanding() error {
	all := d.manager.landings()
	landed := pastLanding{At: time.Now(), Base: d.rec.Base, Tree: d.rec.Tree, Saved: d.options.NoApply}
	if !landed.At.After(all.latest()) { // the clock was set back
		landed.At = all.latest().Add(time.Millisecond)
	}
	if d.rec.checked() {
		for _, r := range d.rec.Attempt.Results {
			landed.Checks = append(landed.Checks, pastCheck{Acceptance: r.Acceptance, Tests: r.Tests, Excused: r.WasExcused()})
		}
	}
	data, err := json.Marshal(append(all[max(0, len(all)+1-maxLandings):], landed))
	if err != nil {
		return err
	}
	return disk.Replace(d.options.LandingsFile, data)
}

// withLandingsSince returns a tree with the changes that have landed since then. Where they collide with it, they win.
func (m *Manager) withLandingsSince(ctx context.Context, tree workspace.Tree, then time.Time) workspace.Tree {
	repo := m.options.Repo
	for _, landed := range m.landings() {
		if landed.Saved || landed.At.Before(then) {
			continue
		}
		merged, err := repo.Merge(ctx, landed.Base, tree, landed.Tree)
		if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
			merged, err = repo.Overlay(ctx, conflict.Marked, landed.Tree, conflict.Paths)
		}
		if err == nil {
			tree = merged
		}
	}
	return tree
}

// borrowChecks adds to the brief the checks of all that has landed since the work began.
func (d *delegation) borrowChecks() {
	for _, landed := range d.manager.landings() {
		if !landed.At.After(d.rec.Since) {
			continue
		}
		var checks []event.Acceptance
		inHead := !landed.Saved || d.options.NoApply
		if d.rec.Policy.Checked && inHead {
			for _, c := range landed.Checks {
				checks = append(checks, c.Acceptance)
			}
		}
		d.rec.borrowed(checks, landed.At)
	}
}

// recallBaseline takes the passes of a landed tree as the baseline of work that starts from it.
// A pass before any edit excuses no test and proves nothing, so it need not be seen again.
func (d *delegation) recallBaseline() {
	r := &d.rec
	if r.Recalled == r.Base {
		return
	}
	var passes []check.Result
	for _, landed := range d.manager.landings() {
		for _, c := range landed.Checks {
			known := baselineOf(r.Baseline, c.Acceptance) != nil || baselineOf(passes, c.Acceptance) != nil
			if landed.Tree == r.Base && !c.Excused && !known {
				passes = append(passes, check.Result{Acceptance: c.Acceptance, Verdict: check.Passed, Tests: c.Tests})
			}
		}
	}
	r.Recalled = r.Base
	r.Baseline = append(r.Baseline, passes...)
}
