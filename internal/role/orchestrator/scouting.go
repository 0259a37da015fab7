package orchestrator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/role/scout"
)

const (
	// unaskedScouting is how long a scout that nobody called may look before it must report.
	unaskedScouting = 20 * time.Second
	// With --batch nobody is waiting, the flex tier is slow, and a turn that the scout saves is a whole batch.
	unaskedBatchScouting = 15 * time.Minute

	// These are in bytes.
	maxScoutRequest = 32 << 10
	maxScoutHistory = 8 << 10
	maxScoutAnswer  = 2000
	maxScoutQuotes  = 48 << 10
)

const (
	nothingFoundMessage = "The scout found nothing."
	scoutPausedMessage  = "The user's next message paused it. Call scout to have it go on from where it was."
)

// A scoutFailure costs the run nothing but the scout's help.
type scoutFailure struct{ cause error }

func (f scoutFailure) Error() string { return f.cause.Error() }

// scoutAhead has the scout explore for a new request, so that the model's first turn can be the brief.
func (o *Orchestrator) scoutAhead(ctx context.Context, earlier [][]event.Event) (scout.Report, error) {
	o.toolbox.Project.Try()
	if !o.options.AutoScout || o.onlyAgrees(earlier) {
		return scout.Report{}, nil
	}
	limit := unaskedScouting
	if o.options.Model.Cheap {
		limit = unaskedBatchScouting
	}
	var report scout.Report
	err := o.pausable(ctx, func(ctx context.Context) (err error) {
		report, err = o.toolbox.explore(ctx, fmt.Sprint("scout", o.state.Request), o.scoutRequest(earlier), limit)
		return err
	})
	if errors.Is(err, agent.ErrPaused) {
		return scout.Report{Answer: scoutPausedMessage}, nil
	}
	if failure, ok := errors.AsType[scoutFailure](err); ok {
		err = o.runtime.Notify(event.Origin{Role: event.Scout}, "going on without the scout: %v", failure)
	}
	return report, err
}

// scoutRequest words a new request for the scout.
func (o *Orchestrator) scoutRequest(earlier [][]event.Event) string {
	var p preface
	p.add(attachmentsNote(o.state.Opening.Attachments))
	if subdir := o.toolbox.Checkout.Subdir; subdir != "" {
		p.add("The user is in " + subdir + "/.")
	}
	if len(earlier) > 0 {
		history := newDigest("The designer", earlier, false)
		history.fit(maxScoutHistory, 2*maxScoutHistory)
		p.add("Earlier in the session, between the user and the designer that you explore for:\n" + history.String() + "\n")
	}
	p.add("The user's request:\n" + text.Head(o.state.Opening.Text, maxScoutRequest))
	return strings.Join(p.notes, "\n")
}

// takeUpScout gives the question to a scout that was paused, if possible one that had this very question. It returns
// that scout's conversation, or "" if there is none.
func (t *Toolbox) takeUpScout(question string) (conversation string, err error) {
	for name, asked := range t.Memory.pausedScouts.Range {
		if conversation == "" || asked == question {
			conversation = name.(string)
		}
	}
	if _, found := t.Memory.pausedScouts.LoadAndDelete(conversation); !found {
		return "", nil
	}
	transcript, err := t.Runtime.Conversation(conversation, event.Origin{Role: event.Scout})
	if err != nil {
		return "", err
	}
	return conversation, transcript.Tell(question)
}

func (t *Toolbox) scout(ctx context.Context, call agent.Call, args agent.QuestionArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return agent.Result{}, agent.NoQuestion
	}
	question := "The question:\n" + args.Question
	name, err := t.takeUpScout(question)
	if err != nil {
		return agent.Result{}, err
	}
	call.Detach()
	name = cmp.Or(name, fmt.Sprintf("scout-%.4x", sha256.Sum256([]byte(call.Key.Turn+call.Key.ID))))
	report, err := t.explore(ctx, name, question, 0)
	if failure, ok := errors.AsType[scoutFailure](err); ok {
		return agent.Result{}, agent.Mistakef("The scout failed (%v). Use search and read.", failure)
	}
	if err != nil {
		return agent.Result{}, err
	}
	found, err := t.quoteReport(ctx, report)
	return agent.Result{Text: cmp.Or(found.Text, nothingFoundMessage) + t.projectNews(), Images: found.Images, Quotes: found.Quotes}, err
}

// projectNews returns a paragraph on the project's checks, unless the model has been told just that.
func (t *Toolbox) projectNews() string {
	note := t.Project.Note()
	if t.Memory.projectNote.Swap(note) == note || note == "" {
		return ""
	}
	return "\n\n" + note
}

// explore puts a question to a scout. A limit of 0 lets it take its time.
func (t *Toolbox) explore(ctx context.Context, conversation, question string, limit time.Duration) (scout.Report, error) {
	transcript, err := t.Runtime.Conversation(conversation, event.Origin{Role: event.Scout})
	if err != nil {
		return scout.Report{}, err
	}
	files, done, err := t.Trees.Files(ctx, "")
	if err != nil {
		return scout.Report{}, err
	}
	defer done()
	aboutChecks := t.Project.Question()
	if aboutChecks != "" {
		t.Trees.Warm(ctx) // they are tried in a copy as soon as they are named
	}
	report, err := t.Scout.Explore(ctx, scout.Task{
		Transcript: transcript,
		Question:   question + aboutChecks,
		Files:      files,
		Trees:      t.Trees,
		Limit:      limit,
	})
	switch {
	case ctx.Err() != nil:
		if agent.IsPaused(ctx) && len(transcript.Messages()) > 0 {
			t.Memory.pausedScouts.Store(conversation, question)
		}
		return scout.Report{}, ctx.Err()
	case err == nil, errors.Is(err, ledger.ErrBudget):
		t.Project.Learn(ctx, report.Checks)
		return report, err
	case disk.IsFull(err): // it stops the whole run, and the scout goes on with it
		return scout.Report{}, err
	}
	return scout.Report{}, scoutFailure{err}
}

// quoteReport returns a scout's answer, with the lines that it cites as they are on disk.
func (t *Toolbox) quoteReport(ctx context.Context, report scout.Report) (tools.Passage, error) {
	answer := strings.TrimSpace(shortened(report.Answer, maxScoutAnswer))
	if len(report.Refs) == 0 {
		return tools.Passage{Text: answer}, nil
	}
	t.Trees.Warm(ctx)
	files, done, err := t.Trees.Files(ctx, "")
	if err != nil {
		return tools.Passage{}, err
	}
	defer done()
	reader := t.reader(files)
	reader.Limit = min(reader.Limit, maxScoutQuotes)
	cited, faults := reader.Quote(ctx, slices.Compact(report.Refs))
	if len(faults) > 0 {
		answer += "\n[Doubt what rests on these citations, which are not in the files:\n" + strings.Join(faults, "\n") + "]"
	}
	cited.Text = strings.TrimSpace(answer + "\n" + cited.Text)
	return cited, ctx.Err()
}

// maxAgreement is in bytes, for languages that put no spaces between words.
const maxAgreement = 32

// onlyAgrees reports whether the new request is up to three words in reply to a proposal, such as "go ahead", which gives a
// scout nothing to look for. The last answer is taken for a proposal if it changed nothing, or ended with a question.
func (o *Orchestrator) onlyAgrees(earlier [][]event.Event) bool {
	words := o.state.Opening
	bringsMore := len(words.Refs)+len(words.Attachments)+len(words.Images) > 0
	if len(earlier) == 0 || !mayBeAgreement(words.Text) || bringsMore {
		return false
	}
	last := earlier[len(earlier)-1]
	mayHaveAgreed := func(e event.Event) bool {
		request, ok := e.Body.(event.Request)
		return ok && mayBeAgreement(request.Text)
	}
	if len(earlier) > 1 && slices.ContainsFunc(last, mayHaveAgreed) { // this user writes short requests
		return false
	}
	asks := func(e event.Event) bool {
		answer, _ := e.Body.(event.Answer)
		return answer.Final && isQuestion(answer.Text)
	}
	return !slices.ContainsFunc(last, startsDelegation) || slices.ContainsFunc(last, asks)
}

func mayBeAgreement(words string) bool {
	return len(words) <= maxAgreement && len(strings.Fields(words)) <= 3 && !isQuestion(words)
}

func isQuestion(words string) bool { return strings.TrimRight(words, "?？؟") != words }
