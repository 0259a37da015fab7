package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/event"
	"bungyo/internal/session/input"
)

// Input is the user's words, as package input has read them. Empty, it asks for interrupted work to go on.
type Input = input.Input

// CustomCommands returns /init, and the user's commands and skills.
func (s *Session) CustomCommands() []input.Command {
	return input.CustomCommands(s.checkout().Skills(context.Background()))
}

// SetUpSummary says in one line what instructions, skills and commands were found, or is empty.
func (s *Session) SetUpSummary() string {
	return input.Summary(s.checkout().NearSetUp(context.Background()))
}

// checkInput refuses words that the user must first correct.
func (s *Session) checkInput(ctx context.Context, in Input) error {
	if len(in.Text) > input.MaxRequest {
		return fmt.Errorf("the request is over %d MB; put the material in a file and name it", input.MaxRequest>>20)
	}
	if in.Command == input.Init && s.options.Branch != "" {
		return errors.New("/init writes to your files, which --branch leaves alone; run it without --branch")
	}
	if in.Review != nil {
		if _, err := s.repo.MergeBase(ctx, in.Review.Base); err != nil {
			return err
		}
	}
	return s.attacher().Check(ctx, in)
}

// expand adds the text of the custom command that the input calls, if it calls one.
func (s *Session) expand(ctx context.Context, in Input) (_ Input, warnings []event.Event, _ error) {
	if in.Command == "" || in.Command == input.Init {
		return in, nil, nil
	}
	variables := map[string]string{"CLAUDE_SESSION_ID": s.ID(), "CLAUDE_EFFORT": cmp.Or(s.Config().Orchestrator.Effort, "high")}
	return input.Expand(in, s.checkout().Skills(ctx), variables)
}

func (s *Session) attach(ctx context.Context, in Input) (Input, []event.Event) {
	return s.attacher().Attach(ctx, in, s.resultLimit()/2)
}

func (s *Session) attacher() input.Attacher {
	cfg := s.Config()
	own := []string{abspath.Resolve(cfg.StateDir), abspath.Resolve(cfg.ConfigDir), abspath.Resolve(cfg.CacheDir)}
	notBungyos := func(file string) bool { return !abspath.WithinAny(own, file) }
	return input.Attacher{
		Root:     s.Root(),
		Subdir:   s.repo.Subdir(),
		Home:     envvar.Get(s.options.Env, "HOME"),
		ImageDir: s.attachedDir(),
		Checkout: s.checkout(),
		Anywhere: s.checkoutWith(notBungyos),
		Withheld: s.repo.Withheld(),
		Redact:   s.secrets.Redact,
		Relayed:  s.options.Relayed || s.options.Isolation != nil,
	}
}
