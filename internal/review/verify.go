package review

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/sandbox"
	"bungyo/internal/source"
	"bungyo/internal/text"
	"bungyo/internal/tools"
)

var (
	//go:embed verifier.md
	prompt string
	//go:embed tools.json
	definitions []byte

	definition = agent.Definitions(definitions)
)

const (
	maxVerifierTurns = 12
	maxEvidence      = 600 // characters
)

// A Verifier is a fresh cheap conversation that tries to reproduce one finding,
// in a throwaway copy of the changed tree.
type Verifier struct {
	*agent.Transcript
	Model agent.Model
	Shell *tools.Shell
	View  sandbox.View
	Files *source.Files
}

type verdictArgs struct {
	Reproduced *bool  `json:"reproduced"`
	Evidence   string `json:"evidence"`
}

// Verify tries the finding against the diff that was made for spec.
func (v Verifier) Verify(ctx context.Context, spec, diff string, f event.Finding) (Verdict, error) {
	reader := tools.Reader{Files: v.Files, Limit: tools.LimitFor(v.Model.Traits.Window), Logs: &tools.Logs{}}
	a := &agent.Agent{Transcript: v.Transcript, Model: v.Model, System: prompt, MaxOutput: 16_000}
	a.Tools = append(tools.Looking(v.Transcript, func(context.Context) (tools.Reader, error) { return reader, nil }),
		tools.Running(v.Transcript, func(ctx context.Context, args tools.RunArgs) (agent.Result, error) {
			return v.Shell.Run(ctx, v.View, v.Origin, args, reader.Logs)
		}),
		agent.Define(definition("verdict"), func(_ context.Context, _ agent.Call, args verdictArgs) (agent.Result, error) {
			if args.Reproduced == nil {
				return agent.Result{}, agent.Mistake(`Give "reproduced": true or false.`)
			}
			return agent.Result{Text: "Noted."}, nil
		}))
	if len(v.Messages()) == 0 {
		code, _ := reader.Quote(ctx, []string{f.File})
		if err := v.Tell(fmt.Sprintf("%s\n# The brief\n%s\n\n# The change\n%s\n# The suspected problem\n%s", code, spec, text.Head(diff, reader.Limit/2), Describe(f))); err != nil {
			return Verdict{}, err
		}
	}
	call, err := a.Conclude(ctx, "verdict", func(turns int) bool { return turns >= maxVerifierTurns })
	if errors.Is(err, agent.ErrInconclusive) || errors.Is(err, agent.ErrRefused) || errors.Is(err, agent.ErrCutOff) || errors.Is(err, agent.ErrTooLong) {
		return Verdict{}, nil
	} else if err != nil {
		return Verdict{}, err
	}
	args, err := agent.Arguments[verdictArgs](call.Input)
	return Verdict{Cleared: !*args.Reproduced, Evidence: text.Line(args.Evidence, maxEvidence)}, err
}
