package delegation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/brief"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

const (
	// maxRestarts bounds the fresh conversations that lack of room alone may cause.
	maxRestarts  = 3
	maxQuestions = 3000 // bytes
	maxClosing   = 16 << 10
)

// work gives the implementer a turn.
func (d *delegation) work(ctx context.Context) (*agent.Result, error) {
	worker, err := d.assignWorker()
	if err != nil {
		return nil, err
	}
	outcome, err := d.takeTurn(ctx, worker)
	if err != nil {
		return d.faulted(err)
	}
	switch {
	case outcome.Questions != "":
		questions := text.Head(outcome.Questions, maxQuestions)
		report := d.rec.ID + " has questions. Answer them with revise.\n" + questions
		d.rec.asked(questions, report)
		return d.report(text.Line(questions, 200), report), nil
	case outcome.Full && d.rec.Worker.Restarts < maxRestarts:
		d.rec.outgrewWindow()
		return nil, d.advance("going on in a fresh conversation")
	case outcome.Full:
		return d.stuck(ctx, whyNoRoom)
	case outcome.Trouble != "" && !d.worthChecking():
		return d.escalate(ctx, outcome.Trouble)
	}
	outcome.Text = text.Head(outcome.Text, maxClosing)
	d.rec.turnEnded(outcome)
	return nil, d.advance("")
}

// worthChecking reports whether an implementer that lost its way may have got the work right first.
func (d *delegation) worthChecking() bool {
	r := &d.rec
	return len(r.Brief.Acceptance) > 0 && r.Tree != r.Review.Seen && !slices.Contains(r.Worker.Streak.Trees, r.Tree)
}

func (d *delegation) assignWorker() (Worker, error) {
	worker := d.options.Worker
	if d.rec.Worker.Stronger {
		stronger, err := d.options.Stronger()
		if err != nil {
			return nil, err
		}
		worker = stronger
	}
	var with []event.Event
	if d.rec.assigned(worker.Name()) {
		notice := event.Notice{Text: fmt.Sprintf("handed to %s, at its own price", worker.Name())}
		with = append(with, d.origin().From(notice))
	}
	return worker, d.advance(worker.Name(), with...)
}

// takeTurn runs the worker. Its first request does not wait for the copy, nor do its edits for the baseline.
func (d *delegation) takeTurn(ctx context.Context, worker Worker) (Outcome, error) {
	name := fmt.Sprintf("%s.%d", d.rec.ID, d.rec.Worker.Number)
	transcript, err := d.options.Runtime.Conversation(name, d.origin())
	if err != nil {
		return Outcome{}, err
	}
	if d.trials != nil && d.trials.downloads != nil {
		if err := d.collectTrials(ctx); err != nil {
			return Outcome{}, err
		}
	}
	job := &Job{
		Transcript: transcript,
		Harder:     d.rec.Worker.Harder,
		Policy:     d.rec.Policy,
		delegation: d,
		trees:      []workspace.Tree{d.rec.Tree},
	}
	ctx, stop := job.setUp(ctx)
	defer stop()
	defer job.box.Close()
	var outcome Outcome
	err = d.inform(ctx, job, worker)
	if err == nil {
		outcome, err = worker.Work(ctx, job)
	}
	if err == nil {
		err = job.ready()
	}
	if err == nil {
		err = job.finish(ctx)
	}
	if err == nil {
		err = job.awaitBaseline()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // a failed set-up is what stopped it
	}
	return outcome, err
}

// faulted reports an error that the orchestrator can do something about, and passes on any other.
func (d *delegation) faulted(err error) (*agent.Result, error) {
	if _, ok := errors.AsType[setupFault](err); !ok && !errors.Is(err, tools.ErrDeclined) {
		return nil, err
	}
	d.release() // a new copy will have whatever the user installs meanwhile
	report := fmt.Sprintf("%s stopped: a set-up fault, not the implementer's.\n%v\n"+
		"Revise it with checks that can run here, or tell the user what to install or allow.", d.rec.ID, err)
	return d.stop(event.SetupFault, err.Error(), report), nil
}

// inform tells the implementer whatever it has not been told: the whole brief, or what is new.
func (d *delegation) inform(ctx context.Context, job *Job, worker Worker) error {
	t := job.Transcript
	news := d.rec.Inbox
	opening := len(t.Messages()) == 0
	if !opening && news.Revision == nil {
		if news.Message == "" {
			return nil
		}
		d.rec.Inbox = inbox{}
		return t.Tell(news.Message, d.checkpoint()...)
	}
	packer := brief.Packer{Files: d.baseFiles, Root: d.repo.Root(), Window: worker.Window()}
	d.baseFiles = nil
	if packer.Files == nil {
		files, err := job.Files()
		if err != nil {
			return err
		}
		packer.Files = files
	}
	pack, err := d.pack(ctx, packer, opening)
	if err := cmp.Or(err, ctx.Err()); err != nil { // a pack that was interrupted lacks pieces
		return err
	}
	d.rec.Inbox = inbox{}
	packed := d.origin().From(event.Pack{Conversation: t.Name, Model: worker.Name(), Pieces: pack.Pieces})
	return t.Add(pack.Messages, d.checkpoint(packed)...)
}

func (d *delegation) pack(ctx context.Context, packer brief.Packer, opening bool) (*brief.Pack, error) {
	r := &d.rec
	if !opening {
		return packer.Revision(ctx, *r.Inbox.Revision, r.Brief, r.Inbox.Message), nil
	}
	if r.Worker.Number == 1 {
		return packer.Opening(ctx, r.Brief, r.Inbox.Message)
	}
	changes, err := d.changes(ctx)
	if err != nil {
		return nil, err
	}
	return packer.Opening(ctx, r.Brief, handoverMessage(r, changes))
}

// escalate goes first to a fresh implementer at higher effort, and then to the orchestrator.
func (d *delegation) escalate(ctx context.Context, why string) (*agent.Result, error) {
	if exhausted := d.rec.escalate(why); exhausted {
		return d.stuck(ctx, why)
	}
	notice := event.Notice{Text: "starting a fresh implementer at higher effort, because " + why}
	return nil, d.advance("", d.origin().From(notice))
}
