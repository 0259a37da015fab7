package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/role/scout"
	"bungyo/internal/session/input"
)

const (
	agentsFile = "AGENTS.md"
	// initKey is the checkpoint that holds an /init until it is answered, or another message takes its place.
	initKey = "init"
)

// keepInit stores an /init, which is not for the orchestrator to hear. An empty input becomes the one that is stored.
func (s *Session) keepInit(in Input) (Input, error) {
	if in.Command == input.Init {
		return in, s.stream.emit(event.Origin{}.From(event.Request{Text: in.Text}), event.Save(initKey, in.Text))
	}
	stored, err := event.Restore[string](s.history(), initKey)
	switch {
	case stored == "" || err != nil:
		return in, err
	case in.Text == "" && len(in.Images) == 0:
		return Input{Text: stored, Command: input.Init}, nil
	}
	return in, s.stream.emit(event.Save(initKey, ""))
}

// initialize has the scout draft an AGENTS.md, which is written only if the user agrees and there is none.
func (s *Session) initialize(ctx context.Context, p parts, wishes string) (event.Result, error) {
	transcript, err := p.runtime.Conversation("init."+rand.Text(), event.Origin{Role: event.Scout})
	if err != nil {
		return event.Result{}, err
	}
	report, err := s.scout(s.Config()).Explore(ctx, scout.Task{
		Transcript: transcript, Question: scout.DraftQuestion + "\n" + wishes,
		Files: p.checkout, Trees: p.manager,
	})
	if err != nil {
		return event.Result{}, err
	}
	draft := s.secrets.Redact(strings.TrimSpace(report.Answer)) + "\n"
	if draft == "\n" {
		return event.Result{Status: event.Failed, Reason: "the scout wrote no draft; try /init again"}, nil
	}
	var proof strings.Builder
	ran := scout.CommandsRun(draft, transcript.Messages())
	for _, command := range slices.Sorted(maps.Keys(ran)) {
		fmt.Fprintf(&proof, "The scout ran `%s`: %s.\n", command, ran[command])
	}
	answer, err := s.offerDraft(ctx, draft, cmp.Or(proof.String(), "The scout was not seen to run any command in this draft, so try them.\n"))
	if err != nil {
		return event.Result{}, err
	}
	ending := event.Result{Status: event.Done, Answer: answer}
	return ending, s.stream.emit(event.Origin{}.From(event.Answer{Text: answer, Final: true}), event.Save(initKey, ""))
}

// offerDraft returns what became of the draft. That includes the draft itself, unless the user was shown it.
func (s *Session) offerDraft(ctx context.Context, draft, proof string) (string, error) {
	entries, err := os.ReadDir(s.Root())
	if err != nil {
		return "", err
	}
	shown := draft + "\n---\n" + proof
	ask := s.ask()
	switch {
	case slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), agentsFile) }):
		return shown + "AGENTS.md exists, and is left as it is. Take what you want from this draft.", nil
	case ask == nil || s.Planning() || s.options.NoApply:
		return shown + "Nothing was written. To save the draft, run /init at a terminal, without --plan or --no-apply.", nil
	}
	decision, err := ask(ctx, event.Prompt{
		Kind: event.AskAccess, Origin: event.Origin{Role: event.Scout}, Title: "Write this as AGENTS.md?", Text: shown,
	})
	if err != nil || !decision.Yes {
		return "Nothing was written.", err
	}
	file, err := os.OpenFile(filepath.Join(s.Root(), agentsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(draft)
	return "Wrote AGENTS.md.", errors.Join(err, file.Close())
}
