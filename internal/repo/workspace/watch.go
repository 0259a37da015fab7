package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// A Watch is the checkout as it was before a command ran in it. Stored, it outlasts a kill of bungyo.
type Watch struct {
	ID       string   `json:"id"`
	Before   Tree     `json:"before"`
	Position Position `json:"position"`
}

// The times of these files, by the clock that stamps the user's files too, say when a watch began and ended.
func (r *Repo) beganFile(w Watch) string { return filepath.Join(r.state("watches"), w.ID, "began") }
func (r *Repo) endedFile(w Watch) string { return filepath.Join(r.state("watches"), w.ID, "ended") }

// Watch notes the checkout's state for a holder. The watch ends when end is called, or when this process dies.
func (r *Repo) Watch(ctx context.Context, holder string) (w Watch, end func(), err error) {
	w = Watch{ID: rand.Text(), Position: r.Position(ctx)}
	if w.Before, err = r.Snapshot(ctx); err != nil {
		return w, nil, err
	}
	if err := errors.Join(r.Keep(holder, w.Before), touch(r.beganFile(w), "")); err != nil {
		return w, nil, err
	}
	// A killed process can record nothing. This shell does it, as soon as its input is closed.
	witness := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", `read _; : >"$0"`, r.endedFile(w))
	witness.Env = []string{}
	witness.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := witness.StdinPipe()
	if err == nil {
		err = witness.Start()
	}
	return w, func() {
		input.Close()
		_ = witness.Wait() // without its file, no change is known to be the command's
	}, err
}

// Unwatch removes what is left of a watch whose effect is on record.
func (r *Repo) Unwatch(w Watch) { _ = os.RemoveAll(filepath.Dir(r.endedFile(w))) }

// An Effect is what a watched command did to the checkout.
type Effect struct {
	// From is what undo would make of the files To. It leaves what git brought with another commit.
	From Tree `json:"from"`
	To   Tree `json:"to"`
	// Position is where it left the checkout.
	Position Position `json:"position"`
	// Later are the files that were written after the watch had ended, and so perhaps by the user. Undo leaves them.
	Later []string `json:"later,omitempty"`
}

// Effect compares the checkout with how a watch found it. late says that the watch ended a while ago, as after a kill.
func (r *Repo) Effect(ctx context.Context, w Watch, late bool) (e Effect, err error) {
	e.Position = r.Position(ctx)
	var found *inventory
	if e.To, found, err = r.capture(ctx); err != nil {
		return e, err
	}
	if operation := e.Position.Operation; operation != "" && operation != w.Position.Operation {
		e.From = e.To // only git can take back a merge or rebase that has stopped half way
		return e, nil
	}
	deltas, err := r.store.deltas(ctx, e.To, w.Before)
	if err == nil {
		deltas, err = r.carryOver(ctx, deltas, w.Position.Commit, e.Position.Commit)
	}
	if err != nil {
		return e, err
	}
	renames, err := r.Renames(ctx, w.Before, e.To)
	if err != nil {
		return e, err
	}
	ignored := found.ignoredPaths()
	began, ended := stampAt(r.beganFile(w)).Changed, stampAt(r.endedFile(w)).Changed
	var back []delta
	for _, d := range deltas {
		written := stampAt(filepath.Join(r.root, d.Path)).Changed
		isNew := !d.To.exists()
		switch {
		case late && d.From.exists() && written > ended:
			e.Later = append(e.Later, d.Path)
		case isNew && written < began && !slices.ContainsFunc(renames, func(move Rename) bool { return move.To == d.Path }):
			// It was there all along, and is only no longer ignored.
		case written != 0 && written < began && ignored.covers(d.Path):
			// It is still there as it was, and is only ignored now.
		default:
			back = append(back, d)
		}
	}
	e.From, err = r.store.apply(ctx, e.To, back)
	return e, err
}

// carryOver adapts the deltas that lead back to earlier files to a HEAD that has moved since.
// They then bring back only the work that was uncommitted, on top of the new commit or, if the two conflict, as it was.
func (r *Repo) carryOver(ctx context.Context, back []delta, oldHead, newHead string) ([]delta, error) {
	if oldHead == newHead || len(back) == 0 {
		return back, nil
	}
	moves, err := r.offline().raw(ctx, "diff-tree", r.orEmpty(oldHead), r.orEmpty(newHead))
	if err != nil {
		return nil, err
	}
	byPath := map[string]*delta{}
	for i := range back {
		byPath[back[i].Path] = &back[i]
	}
	for _, move := range moves {
		d, base := byPath[move.Path], move.From.asFile()
		if d == nil {
			continue
		}
		if d.To.sameContent(base) || r.cleaned(ctx, d.Path, d.To).sameContent(base) {
			d.To = d.From // it held no uncommitted work
			continue
		}
		merged, clean, err := r.mergeVersions(ctx, r.store.git, base, d.To, move.To.asFile(), mergeAdjacent)
		if err != nil {
			return nil, err
		}
		if clean {
			d.To = merged
		}
	}
	return slices.DeleteFunc(back, func(d delta) bool { return d.From == d.To }), nil
}
