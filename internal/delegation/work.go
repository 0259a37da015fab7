package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/brief"
	"bungyo/internal/check"
	"bungyo/internal/event"
	"bungyo/internal/implementer"
	"bungyo/internal/review"
	"bungyo/internal/text"
	"bungyo/internal/tools"
	"bungyo/internal/workspace"
)

const (
	// maxRestarts bounds the fresh conversations that lack of room alone may cause.
	maxRestarts  = 3
	maxQuestions = 3000 // bytes
	maxEvidence  = 600  // characters
)

// work gives the implementer a turn. Its first request does not wait for the
// copy or the baseline; its tools do.
func (d *delegation) work(ctx context.Context) (*agent.Result, error) {
	worker, err := d.worker()
	if err != nil {
		return nil, err
	}
	if err := d.advance(event.Working, stepWork, worker.Name()); err != nil {
		return nil, err
	}
	working, cancel := context.WithCancelCause(ctx)
	ready, stop := d.prepareBeside(working, cancel)
	outcome, err := d.employ(working, worker, ready)
	if err == nil {
		_, err = ready(working)
	}
	if err != nil && working.Err() != nil {
		err = context.Cause(working)
	}
	if stop(); err != nil {
		return d.faulted(err)
	}
	switch {
	case outcome.Questions != "":
		d.Questions = text.Head(outcome.Questions, maxQuestions)
		return d.report(event.HasQuestions, text.Line(d.Questions, 200), d.ID+" has questions. Answer them with revise.\n"+d.Questions), nil
	case outcome.Full && d.Try.Restarts < maxRestarts:
		d.Try.Restarts++
		d.restart("its conversation grew too long")
		return nil, d.advance(event.Working, stepWork, "going on in a fresh conversation")
	case outcome.Full:
		return d.stuck(ctx, "the work does not fit the implementer's context window")
	case outcome.Trouble != "" && (len(d.Brief.Acceptance) == 0 || d.Tree == d.Seen || slices.Contains(d.Try.Failed, d.Tree)):
		return d.struggle(ctx, outcome.Trouble)
	}
	d.Try.Trouble = outcome.Trouble // it may have lost its way only after getting the work right
	if d.Solo {
		d.Closing = outcome.Text
	}
	return nil, d.advance(event.Checking, stepCheck, "")
}

// faulted reports an error that the orchestrator can do something about, and passes on any other.
func (d *delegation) faulted(err error) (*agent.Result, error) {
	if _, ok := errors.AsType[setupFault](err); !ok && !errors.Is(err, tools.ErrDeclined) {
		return nil, err
	}
	d.release() // a new copy will have whatever the user installs meanwhile
	return d.report(event.SetupFault, err.Error(), fmt.Sprintf(
		"%s stopped: a set-up fault, not the implementer's.\n%v\nRevise it with checks that can run here, or tell the user what to install or allow.", d.ID, err)), nil
}

// prepareBeside starts the preparation. ready waits for it, and stop ends it.
func (d *delegation) prepareBeside(ctx context.Context, cancel context.CancelCauseFunc) (ready func(context.Context) (implementer.Bench, error), stop func()) {
	var baseline []check.Result
	var err error
	p, origin, done := d.preparation(), d.origin(), make(chan struct{})
	go func() {
		defer close(done)
		if baseline, err = d.prepare(ctx, origin, p); err != nil {
			cancel(err)
		}
	}()
	bench := sync.OnceValue(func() implementer.Bench {
		d.Baseline = baseline
		return implementer.Bench{Copy: d.copy, Files: d.reading(d.copy)}
	})
	return func(context.Context) (implementer.Bench, error) {
			if <-done; err != nil {
				return implementer.Bench{}, err
			}
			return bench(), nil
		}, func() {
			cancel(nil)
			<-done
		}
}

// worker returns the implementer. One that has not had this conversation starts a new one.
func (d *delegation) worker() (worker implementer.Implementer, err error) {
	if worker = d.Implementer; d.Stronger {
		if worker, err = d.Options.Stronger(); err != nil {
			return nil, err
		}
	}
	if d.Try.Model != "" && d.Try.Model != worker.Name() {
		d.restart("another model had the brief")
		d.Try.Harder = false
		err = d.Notify(d.origin(), "handed to %s, at its own price", worker.Name())
	}
	d.Try.Model = worker.Name()
	return worker, err
}

func (d *delegation) employ(ctx context.Context, worker implementer.Implementer, ready func(context.Context) (implementer.Bench, error)) (implementer.Outcome, error) {
	t, err := d.Conversation(fmt.Sprintf("%s.%d", d.ID, d.Try.Number), d.origin())
	if err == nil {
		err = d.inform(ctx, t, worker, ready)
	}
	if err != nil {
		return implementer.Outcome{}, err
	}
	trees := []workspace.Tree{d.Tree}
	return worker.Work(ctx, implementer.Job{
		Transcript: t, Scope: d.scope(), Shell: d.Shell, Logs: &d.logs, Harder: d.Try.Harder, Solo: d.Solo,
		Ready: ready, Dispute: d.dispute,
		Ran: func(network bool) { d.soiled, d.fetched = true, d.fetched || network },
		Save: func(ctx context.Context) ([]event.Event, bool, error) {
			tree, err := d.copy.Snapshot(ctx)
			if errors.Is(err, workspace.ErrTooLarge) { // running the call again would end the same way
				d.at = ""
				return nil, false, cmp.Or(d.hold(ctx, d.Tree), agent.Mistakef("All that this call wrote was dropped: %v.", err))
			}
			if err != nil || tree == d.Tree {
				return nil, false, err
			}
			novel := !slices.Contains(trees, tree)
			trees, d.Tree, d.at = append(trees, tree), tree, tree
			return d.checkpoint(), novel, d.keep(ctx)
		},
	})
}

// inform tells the implementer whatever it has not been told: the whole brief, or what is new.
func (d *delegation) inform(ctx context.Context, t *agent.Transcript, worker implementer.Implementer, ready func(context.Context) (implementer.Bench, error)) error {
	opening := len(t.Messages()) == 0
	if !opening && d.Revision == nil {
		if message := d.Message; message != "" {
			d.Message = ""
			return t.Tell(message, d.checkpoint()...)
		}
		return nil
	}
	packer := brief.Packer{Files: d.briefed, Root: d.Repo.Root(), Window: worker.Window()}
	if d.briefed = nil; packer.Files == nil {
		bench, err := ready(ctx)
		if err != nil {
			return err
		}
		packer.Files = bench.Files
	}
	pack, err := d.pack(ctx, packer, opening)
	if err = cmp.Or(err, ctx.Err()); err != nil { // one that was interrupted lacks pieces
		return err
	}
	d.Message, d.Revision = "", nil
	return t.Add(pack.Messages, d.checkpoint(d.origin().From(event.Pack{Conversation: t.Name, Model: worker.Name(), Pieces: pack.Pieces}))...)
}

func (d *delegation) pack(ctx context.Context, packer brief.Packer, opening bool) (*brief.Pack, error) {
	if !opening {
		return packer.Revision(ctx, *d.Revision, d.Brief, d.Message), nil
	}
	account, err := d.account(ctx)
	if err != nil {
		return nil, err
	}
	return packer.Opening(ctx, d.Brief, account)
}

// account is what a fresh implementer is told in place of the old transcript.
func (d *delegation) account(ctx context.Context) (string, error) {
	if d.Try.Number == 1 {
		return d.Message, nil
	}
	changed, err := d.changed(ctx)
	parts := []string{fmt.Sprintf("An earlier implementer was stopped: %s. The files are as it left them (%s). "+
		"Keep what is right, and find the real cause of what is not.", d.Try.Why, changed)}
	if len(d.Sent) > 0 {
		parts = append(parts, findingsMessage(d.Sent))
	}
	if len(d.Conflicts) > 0 {
		parts = append(parts, conflictMessage(d.Conflicts))
	}
	if d.Failure != "" {
		parts = append(parts, "The latest failure:\n"+d.Failure)
	}
	return strings.Join(parts, "\n\n"), err
}

func findingsMessage(findings []event.Finding) string {
	lines := []string{"The review raised these findings. Fix each, or dispute it with evidence."}
	for _, f := range findings {
		lines = append(lines, review.Describe(f))
	}
	return strings.Join(lines, "\n")
}

func (d *delegation) dispute(id, evidence string) ([]event.Event, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if !slices.ContainsFunc(d.Sent, func(f event.Finding) bool { return f.ID == id }) {
		return nil, agent.Mistakef("There is no open finding %q.", id)
	}
	if strings.TrimSpace(evidence) == "" {
		return nil, agent.Mistake("A dispute needs evidence.")
	}
	d.Disputes = brief.Union(d.Disputes, []string{id + ": " + text.Line(evidence, maxEvidence)})
	return d.checkpoint(), nil
}

// restart moves to a fresh conversation on the current tree.
func (d *delegation) restart(why string) {
	d.Try.Number++
	d.Try.Why, d.Try.Trouble, d.Try.Failed, d.Try.Outputs = why, "", nil, nil
	d.Message = ""
}

// struggle escalates: first to a fresh implementer at higher effort, then to the orchestrator.
func (d *delegation) struggle(ctx context.Context, why string) (*agent.Result, error) {
	if d.restart(why); d.Try.Harder {
		return d.stuck(ctx, why)
	}
	d.Try.Harder = true
	notice := event.Notice{Text: "starting a fresh implementer at higher effort, because " + why}
	return nil, d.advance(event.Working, stepWork, "", d.origin().From(notice))
}
