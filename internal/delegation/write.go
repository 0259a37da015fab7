package delegation

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/workspace"
)

// maxMerges bounds the merges of one landing, in case something rewrites its files without pause.
const maxMerges = 3

// write puts the work in the user's tree, even on an interrupt. The tree and the record cannot change together, so the
// record first says that the tree is about to. It keeps other landings out, and so does nothing slow.
func (d *delegation) write(interruptible context.Context) (*agent.Result, error) {
	unlock, err := d.options.LockLanding(interruptible)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if d.options.Runtime.Unheard() { // the user spoke during a prompt, a check or the wait for the lock
		return d.holdForUser(), nil
	}
	ctx := context.WithoutCancel(interruptible)
	position, departure, err := d.departure(ctx)
	isOvertaken := d.manager.landings().latest().After(d.rec.Since)
	if err != nil || isOvertaken || departure != "" {
		return nil, err
	}
	order, err := d.manager.nextOrder()
	if err != nil {
		return nil, err
	}
	d.rec.Position = position
	d.rec.writing(order, time.Now())
	if d.options.NoApply {
		return nil, d.recordLanding(ctx, event.StateSaved)
	}
	if err := d.save(); err != nil {
		return nil, err
	}
	if commit := d.options.LandCommit; commit != nil {
		err = commit(interruptible, d.rec.span())
	} else {
		err = d.repo.Land(ctx, d.rec.Base, d.rec.Tree)
	}
	if err == nil {
		return nil, d.recordLanding(ctx, event.StateLanded)
	}
	d.rec.notWritten()
	d.failedWrites++
	hasMoved := errors.Is(err, workspace.ErrMoved)
	switch {
	case hasMoved && d.failedWrites < maxMerges:
		return nil, nil
	case hasMoved, errors.Is(err, workspace.ErrHookRefused):
		return d.conflicted(ctx, err.Error())
	}
	return nil, err
}

func (d *delegation) settleLanding(ctx context.Context) error {
	if d.rec.Landing.Started.IsZero() {
		return nil
	}
	presence, err := d.repo.Presence(ctx, d.rec.Base, d.rec.Tree)
	if err != nil {
		return err
	}
	if presence == workspace.Whole { // perhaps with later edits around it
		return d.recordLanding(ctx, event.StateLanded)
	}
	d.rec.notWritten()
	return d.save()
}

// recordLanding records work that is in the user's tree or, in the saved state, writes its patch.
func (d *delegation) recordLanding(ctx context.Context, state event.State) error {
	r := &d.rec
	changes, err := d.changes(ctx)
	if err != nil {
		return err
	}
	files, err := d.versions(ctx)
	if err != nil {
		return err
	}
	landed := event.Landed{Files: fileChanges(changes)}
	for _, result := range r.Attempt.Results {
		landed.Excused = text.Union(landed.Excused, result.Failed)
	}
	branch, _ := d.repo.Branch()
	landed.Branch = branch.Name
	news := []string{r.ID + " has landed."}
	if state == event.StateSaved {
		news[0] = r.ID + " is accepted, and saved as a patch as the user chose. Later briefs build on it."
		// The patch holds all that the user's tree lacks, earlier saved work too.
		landed.Patch, err = d.manager.savePatch(ctx, r.ID, workspace.Span{From: r.Landing.Under, To: r.Tree})
		if err != nil {
			return err
		}
	}
	d.options.Project.Excuse(r.Attempt.redOrFlaky(), r.Attempt.Flaky)
	landing := d.origin().From(landed)
	landing.Time = r.Landing.Started // undo goes by it, and it may be recorded long after
	with := []event.Event{landing}
	if r.Policy.Checked && len(r.Brief.Acceptance) == 0 {
		with = append(with, d.warning(r.ID+" was reviewed, but no check was run: "+r.Brief.NoChecks))
	}
	if r.Trials.unnoticed() {
		with = append(with, d.warning(r.ID+" was reviewed, but no check covers it"))
	}
	if err := d.listLanding(); err != nil {
		with = append(with, d.warning("other work may land without the checks of "+r.ID+": "+err.Error()))
	}
	if spilled := r.Attempt.Spilled; len(spilled) > 0 {
		with = append(with, d.warning("the checks rewrite "+list(spilled)+", which this change leaves as it was"))
	}
	if hint := check.InstallHint(os.DirFS(d.repo.Dir()), files); hint != "" {
		news = append(news, "The user has been told: "+hint)
		with = append(with, d.warning(r.ID+" changes dependencies: "+hint))
	}
	r.landed(state, news)
	return d.advance("", with...)
}

// announce tells the caller of a landing, which is already on record.
func (d *delegation) announce() *agent.Result {
	text := strings.Join(d.rec.takeRemarks(), "\n")
	if !d.rec.Policy.Reviewed { // no orchestrator will answer the user, so the implementer does
		text = d.rec.Worker.Last.Text
	}
	d.rec.announced()
	return &agent.Result{Text: text, With: d.checkpoint()}
}
