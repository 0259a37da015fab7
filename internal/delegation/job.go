package delegation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/charset"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/patch"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

const maxEvidence = 600 // characters of a dispute

// A Worker writes the code of a brief. It knows only what is in its transcript,
// and cannot declare success: its turn ends, and the checks find out what it achieved.
type Worker interface {
	// Name is its provider and model.
	Name() string
	// Window is its context window in tokens, or 0 if unknown.
	Window() int
	// Work acts on the end of the job's transcript until its turn is over. If the
	// transcript ends with such a turn, it returns that outcome again.
	Work(ctx context.Context, job *Job) (Outcome, error)
}

// An Outcome is how a worker's turn ended. With only Text set, it says that it is done.
type Outcome struct {
	// Text is its closing words.
	Text string `json:"text,omitempty"`
	// Questions are what it needs to know to go on.
	Questions string `json:"questions,omitempty"`
	// Trouble says why it was stopped for getting nowhere.
	Trouble string `json:"trouble,omitempty"`
	// Full says that its conversation has grown too long to go on with.
	Full bool `json:"-"`
}

// A Job is one turn of a worker: its conversation, and all that it may do to the
// private copy. Each method that uses the copy waits until the copy is ready.
type Job struct {
	Transcript *agent.Transcript
	// Harder asks for more effort than usual.
	Harder bool
	Policy Policy

	delegation *delegation
	// ready waits for the copy, and baseline for the checks before any edit.
	ready    func() error
	baseline func() ([]check.Result, error)
	// trees are the states that the files have been in during this turn.
	trees []workspace.Tree
	// began is when the copy was ready for this turn.
	began time.Time
	box   sandbox.Box
}

// An Edit is what one of a worker's actions did to the work.
type Edit struct {
	// With keeps the work, once it is stored.
	With []event.Event
	// Novel says that the files are in a state that this turn has not seen before.
	Novel bool
}

// setUp gets the copy and the baseline ready beside the turn. It returns a context that ends, with the cause, if either fails.
// The baseline has a copy of its own, so that edits need not wait for it, unless it needs what the implementer has downloaded.
func (j *Job) setUp(ctx context.Context) (_ context.Context, stop func()) {
	d := j.delegation
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	runBaseline, span, own, sharesCopy := d.planBaseline(), d.rec.span(), d.workdir, d.workdir.usedNetwork
	j.baseline = sync.OnceValues(func() ([]check.Result, error) {
		if sharesCopy {
			return runBaseline(ctx, own)
		}
		other := d.newWorkdir()
		defer other.release()
		return runBaseline(ctx, other)
	})
	baselineErr := func() error {
		_, err := j.baseline()
		return err
	}
	j.ready = sync.OnceValue(func() error {
		if sharesCopy && baselineErr() != nil {
			return baselineErr()
		}
		defer func() { j.began = time.Now() }()
		return own.moveTo(ctx, span)
	})
	group.Go(baselineErr)
	group.Go(j.ready)
	return ctx, func() {
		cancel()
		_ = group.Wait() // the turn has met any error that matters
	}
}

// awaitBaseline records the baseline, once it has run.
func (j *Job) awaitBaseline() error {
	baseline, err := j.baseline()
	if err == nil {
		j.delegation.rec.baselined(baseline)
	}
	return err
}

// Files returns the way to read the work.
func (j *Job) Files() (*source.Files, error) {
	if err := j.ready(); err != nil {
		return nil, err
	}
	d := j.delegation
	return d.manager.filesIn(d.workdir.copy, d.workOut(), d.checksOut()), nil
}

// Logs returns the output of the delegation's commands and checks.
func (j *Job) Logs() *tools.Logs { return &j.delegation.logs }

// Apply applies a patch, whole or not at all, and returns the paths that it changed.
func (j *Job) Apply(ctx context.Context, p patch.Patch) (paths []string, edit Edit, err error) {
	if err := j.ready(); err != nil {
		return nil, Edit{}, err
	}
	d := j.delegation
	paths, err = p.Apply(patch.Target{
		Dir:     d.workdir.copy.Dir(),
		Alias:   d.repo.Root(), // the full tier shows the copy at the checkout's path
		Allow:   j.mayWrite,
		Redact:  d.options.Runtime.Redact,
		Charset: func(path string) charset.Charset { return d.repo.Charsets(ctx, path)[path] },
	})
	if disk.IsFull(err) { // nothing that the model can put right
		return nil, Edit{}, err
	}
	if err != nil {
		return nil, Edit{}, agent.Mistake(err.Error())
	}
	edit, err = j.keep(ctx)
	return paths, edit, err
}

// mayWrite refuses a patch's write that could not land, and records that it did.
func (j *Job) mayWrite(path string) error {
	d := j.delegation
	refuse := func(why, problem string) error {
		fresh, err := d.noteDrops(drop{Path: path, Why: why})
		if err == nil && len(fresh) > 0 {
			err = d.save()
		}
		return cmp.Or(err, errors.New(path+" is "+problem))
	}
	if d.repo.Withheld().Refuses(path) {
		return refuse(whySecret, "a secret file, which only the user may change, so nothing was applied")
	}
	if scope := d.scope(); !scope.Allows(path) {
		writes := strings.Join(scope, ", ")
		return refuse(whyOutOfScope, "outside what you may change ("+writes+"), so nothing was applied; leave it out, or ask for it")
	}
	if d.workdir.copy.Ignores(path) {
		return refuse(whyIgnored, "ignored by git and a change to it could not land, so nothing was applied")
	}
	return nil
}

// Run runs a command in the copy, and returns its output.
func (j *Job) Run(ctx context.Context, args tools.RunArgs) (output string, edit Edit, err error) {
	d := j.delegation
	err = j.ready()
	if err == nil && !d.options.Shell.Isolates() { // the command could disturb the baseline and the trials
		err = cmp.Or(j.awaitBaseline(), d.collectTrials(ctx))
	}
	if err != nil {
		return "", Edit{}, err
	}
	w := d.workdir
	w.copy.SetOut(d.workOut())
	began := j.beginPeriod()
	args.Box = &j.box
	result, err := d.options.Shell.Run(ctx, w.copy, j.Transcript.Origin, args, j.Logs())
	if err != nil {
		return "", Edit{}, err
	}
	installs := args.Network || w.copy.View().DownloadedSince(began)
	w.commands = append(w.commands, workspace.Period{From: began, To: time.Now(), Installs: installs})
	w.usedNetwork = w.copy.View().Downloaded()
	w.mayHaveInstalled = w.usedNetwork
	edit, drops, err := j.keepOutput(ctx, args.Command)
	if len(drops) > 0 {
		result.Text += "\n[This cannot land: " + describeDrops(drops) +
			". If you moved a file there, move it back. If the brief needs any of this, ask.]"
	}
	return result.Text, edit, err
}

// keepOutput keeps what a command wrote, and returns what of that cannot land.
func (j *Job) keepOutput(ctx context.Context, command string) (edit Edit, drops []drop, err error) {
	d := j.delegation
	before := d.rec.Tree
	if edit, err = j.keep(ctx); err != nil {
		return edit, nil, err
	}
	drops, err = j.dropStrays(ctx, d.workdir.copy)
	if err == nil && d.rec.Tree != before {
		var outside []drop // they stay until the turn ends, since they may be scratch files
		outside, err = d.outOfScope(ctx)
		drops = append(drops, outside...)
		err = cmp.Or(err, d.noteGenerator(ctx, before, command))
	}
	if len(drops) > 0 || d.rec.Tree != before {
		edit.With = d.checkpoint()
	}
	return edit, drops, err
}

// beginPeriod returns a time after which the next command's files are written, and no earlier ones were.
// What ran in the background until then counts for the command before.
func (j *Job) beginPeriod() time.Time {
	commands, quiet := j.delegation.workdir.commands, j.began
	if last := len(commands) - 1; last >= 0 && commands[last].To.After(quiet) {
		quiet = commands[last].To
	}
	time.Sleep(time.Until(quiet.Add(workspace.FileClockTick)))
	began := time.Now().Add(-workspace.FileClockTick)
	if last := len(commands) - 1; last >= 0 && j.box.Busy() {
		commands[last].To = began
	}
	return began
}

// finish ends the turn's processes, and only then takes what they have written as the work.
func (j *Job) finish(ctx context.Context) error {
	wasBusy := j.box.Busy()
	if err := j.box.End(""); err != nil || !wasBusy {
		return err
	}
	d := j.delegation
	if last := len(d.workdir.commands) - 1; last >= 0 {
		d.workdir.commands[last].To = time.Now()
	}
	_, err := j.keep(ctx)
	if mistake, ok := errors.AsType[agent.Mistake](err); ok {
		return d.emit(d.warning("left out of " + d.rec.ID + ": what its background processes wrote last. " + mistake.Error()))
	}
	if err == nil {
		_, err = j.dropStrays(ctx, d.workdir.copy)
	}
	return err
}

// Tree returns the work so far, for a worker that has a copy of its own.
func (j *Job) Tree() (workspace.Tree, error) { return j.delegation.rec.Tree, j.ready() }

// Adopt takes the files in such a worker's copy as the work so far, and stores them.
func (j *Job) Adopt(ctx context.Context, own *workspace.Copy) error {
	tree, err := own.Snapshot(ctx)
	if err := cmp.Or(err, j.ready()); err != nil {
		return err
	}
	if err := j.delegation.workdir.moveTo(ctx, workspace.Span{From: j.delegation.rec.Base, To: tree}); err != nil {
		return err
	}
	if _, err := j.keep(ctx); err != nil {
		return err
	}
	if _, err := j.dropStrays(ctx, own); err != nil {
		return err
	}
	return j.delegation.save()
}

// keep takes the copy's files as the work so far.
func (j *Job) keep(ctx context.Context) (Edit, error) {
	d := j.delegation
	tree, err := d.workdir.snapshot(ctx)
	if errors.Is(err, workspace.ErrTooLarge) { // running the call again would end the same way
		ended := j.box.End("it wrote more than a change may hold")
		dropped := agent.Mistakef("All that this call wrote was dropped: %v.", err)
		return Edit{}, cmp.Or(ended, d.workdir.moveTo(ctx, d.rec.span()), dropped)
	}
	if err != nil || tree == d.rec.Tree {
		return Edit{}, err
	}
	novel := !slices.Contains(j.trees, tree)
	j.trees = append(j.trees, tree)
	d.rec.Tree = tree
	return Edit{With: d.checkpoint(), Novel: novel}, d.keepTrees()
}

// Dispute passes on evidence against a finding or the failing checks, once the events are stored.
func (j *Job) Dispute(id, evidence string) ([]event.Event, error) {
	d := j.delegation
	id = strings.ToLower(strings.TrimSpace(id))
	if id != checksID && !slices.ContainsFunc(d.rec.Feedback.Sent, func(f event.Finding) bool { return f.ID == id }) {
		return nil, agent.Mistakef("There is no open finding %q.", id)
	}
	if strings.TrimSpace(evidence) == "" {
		return nil, agent.Mistake("A dispute needs evidence.")
	}
	evidence = text.Line(evidence, maxEvidence)
	if id == checksID {
		d.rec.Dispute = evidence
	} else {
		d.rec.Feedback.Disputes = text.Union(d.rec.Feedback.Disputes, []string{id + ": " + evidence})
	}
	return d.checkpoint(), nil
}

// AllDisputed reports whether the worker has disputed all that it was last sent back for.
func (j *Job) AllDisputed() bool {
	r := &j.delegation.rec
	if failures := r.Attempt.failures(); len(failures) > 0 {
		isOneFailure := len(failures) == 1 && !r.Attempt.Inexcusable
		return r.Dispute != "" && (isOneFailure || r.failsAsBefore(r.Attempt))
	}
	isOpen := func(f event.Finding) bool {
		return !slices.ContainsFunc(r.Feedback.Disputes, func(dispute string) bool { return strings.HasPrefix(dispute, f.ID+": ") })
	}
	return len(r.Feedback.Sent) > 0 && !slices.ContainsFunc(r.Feedback.Sent, isOpen)
}
