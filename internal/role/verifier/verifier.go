// Package verifier is the cheap role that tries to reproduce a doubtful review
// finding, in a fresh conversation and a throwaway copy of the changed tree.
package verifier

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation"
	"bungyo/internal/delegation/review"
	"bungyo/internal/sandbox"
)

var (
	//go:embed verifier.md
	prompt string
	//go:embed tools.json
	definitions []byte

	definition = agent.Definitions(definitions)
)

const (
	maxTurns    = 12
	maxOutput   = 16_000
	maxEvidence = 600 // characters
)

// Native is a model in bungyo's own loop. It implements [delegation.Verifier].
type Native struct {
	Model agent.Model
	Shell delegation.Shell
}

type verdictArgs struct {
	Reproduced *bool  `json:"reproduced"`
	Evidence   string `json:"evidence"`
}

func verdict(_ context.Context, _ agent.Call, args verdictArgs) (agent.Result, error) {
	if args.Reproduced == nil {
		return agent.Result{}, agent.Mistake(`Give "reproduced": true or false.`)
	}
	return agent.Result{Text: "Noted."}, nil
}

// Verify implements [delegation.Verifier]. A model that does not finish clears nothing.
func (n Native) Verify(ctx context.Context, s delegation.Suspicion) (review.Verdict, error) {
	reader := tools.Reader{Files: s.Files, Limit: tools.LimitFor(n.Model.Traits.Window), Logs: &tools.Logs{}}
	var box sandbox.Box
	defer box.Close()
	run := tools.Run(s.Transcript.Runtime.CommandTimeout, func(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
		args.Box = &box
		return n.Shell.Run(ctx, s.Copy, s.Transcript.Origin, args, reader.Logs)
	})
	a := &agent.Agent{
		Transcript: s.Transcript,
		Model:      n.Model,
		System:     prompt,
		Tools:      append(tools.ReadAndSearch(reader), run, agent.Define(definition("verdict"), verdict)),
		MaxOutput:  maxOutput,
	}
	if len(s.Transcript.Messages()) == 0 {
		code, _ := reader.Quote(ctx, []string{s.Finding.File})
		opening := fmt.Sprintf("%s\n# The brief\n%s\n\n# The change\n%s\n# The suspected problem\n%s",
			code.Text, s.Spec, text.Head(s.Diff, reader.Limit/2), review.Describe(s.Finding))
		if err := s.Transcript.Tell(opening); err != nil {
			return review.Verdict{}, err
		}
	}
	verdicts, err := agent.Conclude[verdictArgs](ctx, a, "verdict", func(turns int) bool { return turns >= maxTurns })
	if errors.Is(err, agent.ErrInconclusive) || agent.IsModelFailure(err) {
		return review.Verdict{}, nil
	}
	if err != nil {
		return review.Verdict{}, err
	}
	return review.Verdict{Cleared: !*verdicts[0].Reproduced, Evidence: text.Line(verdicts[0].Evidence, maxEvidence)}, nil
}
