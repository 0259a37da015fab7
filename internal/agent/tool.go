package agent

import (
	"context"
	"errors"
	"fmt"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// The most of a call's title and output that an [event.ToolUse] holds.
const (
	maxTitle       = 300  // characters
	maxShownOutput = 2000 // bytes
)

// A Tool is something that a model can do.
type Tool struct {
	Definition
	// Run carries out a call. A [Mistake] goes back to the model. Any other error
	// ends the turn and leaves the call open, to be run again on resuming.
	Run func(ctx context.Context, call Call) (Result, error)
}

// A Call is one use of a tool.
type Call struct {
	Key   Key
	Input string
	// Detach lets the turn's next call start while this one goes on. Until a
	// tool calls it, calls run one by one in the model's order.
	Detach func()
}

// A Key is unique to a call in its session, and the same when the call is run again.
type Key struct {
	Turn string `json:"turn"`
	ID   string `json:"id"`
}

func (k Key) String() string { return k.Turn + "/" + k.ID }

// A Result is a tool's reply to the model.
type Result struct {
	Text   string
	Images []event.Image
	// Quotes are the lines of files that Text shows.
	Quotes []event.Quote
	Topic  event.Topic
	// Command is set if the call ran a command to its end.
	Command *CommandOutput
	// With is stored together with the result.
	With []event.Event

	// acted says that an act outside the sandbox came to its end, so that even its failure is a result.
	acted bool
}

// A CommandOutput is what a command itself gave, for the front end.
type CommandOutput struct {
	ExitCode int
	Text     string
}

// A Mistake is an error that the model can put right, in words meant for it.
type Mistake string

func (m Mistake) Error() string { return string(m) }

// Mistakef formats a [Mistake].
func Mistakef(format string, args ...any) error { return Mistake(fmt.Sprintf(format, args...)) }

// Use runs one call of a tool for a role, and tells the front end of it. It returns
// the message for the model, and the events to store together with that message.
func (rt *Runtime) Use(ctx context.Context, origin event.Origin, tool Tool, call Call) (event.Message, []event.Event, error) {
	title := rt.Redact(tool.title(call.Input)) // before it is cut, which could split a secret
	use := event.ToolUse{
		ID:     call.Key.String(),
		Kind:   tool.Kind,
		Title:  text.Line(title, maxTitle),
		Status: event.ToolRunning,
	}
	rt.Show(origin, use)
	if tool.Kind == event.Reading || tool.Kind == event.Searching || tool.Kind == event.Executing {
		rt.Show(origin, event.Step{Kind: tool.Kind, Text: title})
	}

	result, err := tool.Run(ctx, call)
	mistake, isMistake := errors.AsType[Mistake](err)
	cutShort := ctx.Err() != nil && !result.acted
	isMistake = isMistake && !cutShort
	if err != nil && !isMistake {
		return event.Message{}, nil, err
	}
	use.Status = event.ToolCompleted
	if isMistake {
		use.Status = event.ToolFailed
		result = Result{Text: string(mistake)}
	}
	output := result.Text
	if result.Command != nil {
		use.ExitCode = &result.Command.ExitCode
		output = result.Command.Text
	}
	use.Output = text.Tail(rt.Redact(output), maxShownOutput)
	reply := event.Message{From: event.Tool, CallID: call.Key.ID, Text: result.Text, Quotes: result.Quotes, IsError: isMistake}
	reply.Topic = result.Topic
	reply.Images = result.Images
	return reply, append(result.With, origin.From(use)), nil
}

// Define makes a tool whose arguments are decoded into an A.
func Define[A any](definition Definition, run func(ctx context.Context, call Call, args A) (Result, error)) Tool {
	return Tool{Definition: definition, Run: func(ctx context.Context, call Call) (Result, error) {
		args, err := Arguments[A](call.Input)
		if err != nil {
			return Result{}, err
		}
		return run(ctx, call, args)
	}}
}
