package orchestrator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/ledger"
	"bungyo/internal/scout"
	"bungyo/internal/text"
)

const (
	// unaskedScouting is how long a user waits for a scout that nobody called.
	unaskedScouting = 20 * time.Second
	maxScoutAnswer  = 2000     // bytes
	maxScoutQuotes  = 48 << 10 // bytes
)

// A scoutFailure costs the run nothing but the scout's help.
type scoutFailure struct{ error }

func (d *Desk) scout(ctx context.Context, call agent.Call, args scoutArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Question) == "" {
		return agent.Result{}, agent.Mistake(`Give "question": what to find out.`)
	}
	call.Detach()
	name := fmt.Sprintf("scout-%.4x", sha256.Sum256([]byte(call.Key.Turn+call.Key.ID)))
	found, err := d.explore(ctx, name, "The question:\n"+args.Question, 0)
	if failure, ok := errors.AsType[scoutFailure](err); ok {
		return agent.Result{}, agent.Mistakef("The scout failed (%v). Use search and read.", failure.error)
	}
	if found == "" {
		found = "The scout found nothing."
	}
	return agent.Result{Text: found}, err
}

// explore returns what a scout has to say, with the lines it cites as they are on
// disk. A limit of 0 lets it take its time.
func (d *Desk) explore(ctx context.Context, conversation, question string, limit time.Duration) (string, error) {
	t, err := d.Conversation(conversation, event.Origin{Role: event.Scout})
	if err != nil {
		return "", err
	}
	all, err := d.Repo.Files(ctx)
	if err != nil {
		return "", err
	}
	files, done, err := d.Files(ctx, "")
	if err != nil {
		return "", err
	}
	defer done()
	timed := ctx
	if limit > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	report, err := d.Scout.Explore(timed, scout.Task{Transcript: t, Question: question, Overview: scout.Overview(all), Files: files})
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, ledger.ErrBudget):
		return "", err
	case err != nil && timed.Err() != nil:
		return "", scoutFailure{fmt.Errorf("it took over %s", limit)}
	case err != nil:
		return "", scoutFailure{err}
	}
	if len(report.Refs) > 0 {
		d.Warm(ctx)
	}
	reader := d.reader(files)
	reader.Limit = min(reader.Limit, maxScoutQuotes)
	quotes, faults := "", []string(nil)
	if len(report.Refs) > 0 {
		quotes, faults = reader.Quote(ctx, slices.Compact(report.Refs))
	}
	answer := strings.TrimSpace(text.Head(report.Answer, maxScoutAnswer))
	if len(faults) > 0 {
		answer += fmt.Sprintf("\n[%d of its citations were not in the files, so doubt the above.]", len(faults))
	}
	return strings.TrimSpace(answer + "\n" + quotes), ctx.Err()
}
