package delegation

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/workspace"
)

// write puts the work in the user's tree, even on an interrupt. The tree and the
// record cannot change together, so the record first says that the tree is about to.
func (d *delegation) write(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := d.keep(ctx); err != nil {
		return err
	}
	for _, s := range d.Summaries() {
		d.Order = max(d.Order, s.Order+1)
	}
	if d.Landing = time.Now(); d.NoApply {
		return d.landed(ctx, false)
	}
	if err := d.Emit(d.checkpoint()...); err != nil {
		return err
	}
	if err := d.Repo.Land(ctx, d.Base, d.Tree); err != nil {
		d.Landing = time.Time{}
		return err
	}
	return d.landed(ctx, true)
}

// Unsettled reports whether a session was cut short in a landing, so that its
// record may lack a change that is in the user's tree.
func Unsettled(r agent.Record) (bool, error) {
	saved, err := r.Checkpoints(keyPrefix)
	for _, data := range saved {
		var d record
		if json.Unmarshal(data, &d) == nil && !d.Landing.IsZero() {
			return true, nil
		}
	}
	return false, err
}

// Settle records how each landing that was cut short turned out. No call may be under way.
func (m *Manager) Settle(ctx context.Context) error {
	for _, d := range m.delegations {
		if err := d.settle(ctx); err != nil {
			return d.rewind(err)
		}
	}
	return nil
}

func (d *delegation) settle(ctx context.Context) error {
	if d.Landing.IsZero() {
		return nil
	}
	in, err := d.inPlace(ctx)
	if err != nil {
		return err
	}
	if in {
		return d.landed(ctx, true)
	}
	d.Landing = time.Time{}
	return d.Emit(d.checkpoint()...)
}

// inPlace reports whether the user's files hold the work, perhaps with later edits around it.
func (d *delegation) inPlace(ctx context.Context) (bool, error) {
	if holds, err := d.Repo.Holds(ctx, d.Base, d.Tree); holds || err != nil {
		return holds, err
	}
	head, err := d.Repo.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	merged, err := d.Repo.Merge(ctx, d.Base, d.Tree, head)
	if errors.As(err, new(*workspace.ConflictError)) {
		return false, nil
	}
	return merged == head, err
}

// landed records work that is in the user's tree, or saves it if it is not to be applied.
func (d *delegation) landed(ctx context.Context, applied bool) error {
	changes, err := d.Repo.Changes(ctx, d.Base, d.Tree)
	if err != nil {
		return err
	}
	files, err := d.versions(ctx)
	if err != nil {
		return err
	}
	state, landed, out := event.StateLanded, event.Landed{Files: fileChanges(changes)}, []string{d.ID + " has landed."}
	if !applied {
		// The patch holds all that the user's tree lacks, earlier saved work too.
		if landed.Patch, err = d.savePatch(ctx, d.ID, workspace.Span{From: d.Under, To: d.Tree}); err != nil {
			return err
		}
		state, out[0] = event.StateSaved, d.ID+" is accepted, and saved as a patch as the user chose. Later briefs build on it."
	}
	with := []event.Event{d.origin().From(landed)}
	if len(d.Brief.Acceptance) == 0 && !d.Solo {
		with = append(with, d.origin().From(event.Notice{Warning: true, Text: d.ID + " was reviewed, but no check was run: " + d.Brief.NoChecks}))
	}
	if len(d.Spilled) > 0 {
		with = append(with, d.origin().From(event.Notice{Warning: true, Text: "the checks rewrite " + list(d.Spilled) + ", which this change leaves as it was"}))
	}
	if hint := check.InstallHint(os.DirFS(d.Repo.Root()), files); hint != "" {
		out = append(out, "The user has been told: "+hint)
		with = append(with, d.origin().From(event.Notice{Warning: true, Text: d.ID + " changes dependencies: " + hint}))
	}
	with[0].Time = d.Landing // undo goes by it, and it may be recorded long after
	d.Landing, d.Remarks = time.Time{}, append(out, d.Remarks...)
	return d.advance(state, stepLanded, "", with...)
}

// announce tells the orchestrator of a landing, which is already on record.
func (d *delegation) announce() *agent.Result {
	message := strings.Join(d.Remarks, "\n")
	if d.Solo {
		message = d.Closing
	}
	d.Next, d.Remarks = stepWait, nil
	return &agent.Result{Text: message, With: d.checkpoint()}
}
