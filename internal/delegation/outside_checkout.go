package delegation

import (
	"context"
	"fmt"
	"io"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
)

// An outsideRun is how a command ended, and what it did to the files that git does not ignore.
type outsideRun struct {
	sandbox.Result
	changes []workspace.Change
	// unknown says why its changes could not be found.
	unknown error
	// undoable says that undo can take back a change that it made to the checkout.
	undoable bool
}

func (r outsideRun) mayHaveWritten() bool { return len(r.changes) > 0 || r.unknown != nil }

// runWatched runs a command in a view that holds the tree before, and whose files snapshot stores.
func (m *Manager) runWatched(
	ctx context.Context,
	view sandbox.View,
	before workspace.Tree,
	snapshot func(context.Context) (workspace.Tree, error),
	args tools.RunArgs,
	output io.Writer,
) (run outsideRun, err error) {
	if run.Result, err = m.options.RunOutside(ctx, view, args, output); err != nil {
		return run, err
	}
	ctx = context.WithoutCancel(ctx) // the command has had its effect, so its result must be kept
	after, err := snapshot(ctx)
	if err == nil {
		run.changes, err = m.options.Repo.Changes(ctx, before, after)
	}
	run.unknown = err
	return run, nil
}

// runInCheckout runs form, which is a line as it was approved.
func (m *Manager) runInCheckout(ctx context.Context, line string, form tools.RunArgs, output io.Writer) (run outsideRun, err error) {
	repo := m.options.Repo
	form.Box = &m.hostBox
	record, err := m.recording(ctx, line, func(before workspace.Tree) error {
		return m.following(ctx, func() (err error) {
			run, err = m.runWatched(ctx, sandbox.View{Root: repo.Root()}, before, repo.Snapshot, form, output)
			return err
		})
	})
	run.undoable = record.undoable()
	return run, err
}

// reportCheckout adds to a command's result what it did to the user's files, and to the landed changes.
func (m *Manager) reportCheckout(ctx context.Context, line string, run outsideRun, result *agent.Result) {
	if run.mayHaveWritten() {
		result.Text += "\n[It " + outsideWrote(run) + ". The user was told that this was not checked.]"
		result.With = append(result.With, outsideWroteNotice(line, run))
	}
	// The model knows what its own command has committed. After a failure, the next request looks again.
	news, _ := m.News(ctx)
	if news.Lost {
		result.Text += "\n" + strings.Join(news.Changed, "\n")
	}
	result.With = append(result.With, news.With...)
}

func outsideWrote(run outsideRun) string {
	if run.unknown != nil {
		return fmt.Sprintf("may have changed files in the checkout (%v)", run.unknown)
	}
	return "changed " + list(workspace.Paths(run.changes)) + " in the checkout"
}

func outsideWroteNotice(line string, run outsideRun) event.Event {
	undo := "undo does not take it back"
	if run.undoable {
		undo = "undo takes it back, apart from ignored files and any move of HEAD"
	}
	return event.Warning(fmt.Sprintf("`%s` %s. That was not checked or reviewed; %s", firstWords(line), outsideWrote(run), undo))
}

// firstWords shortens a command between two words, so that no secret is cut before it is redacted.
func firstWords(line string) string {
	const most = 4
	words := strings.Fields(line)
	if len(words) > most {
		words = append(words[:most], "…")
	}
	return strings.Join(words, " ")
}
