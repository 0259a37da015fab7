package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A Tool is something that a model can do.
type Tool struct {
	llm.Tool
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

// A Result is a tool's reply to the model.
type Result struct {
	Text string
	// With is stored together with the result.
	With []event.Event
}

// A Mistake is an error that the model can put right, in words meant for it.
type Mistake string

func (m Mistake) Error() string { return string(m) }

// Mistakef formats a [Mistake].
func Mistakef(format string, args ...any) error { return Mistake(fmt.Sprintf(format, args...)) }

// Definitions reads a package's tool definitions, a JSON object keyed by tool
// name, when the first is needed.
func Definitions(data []byte) func(name string) llm.Tool {
	all := sync.OnceValue(func() (tools map[string]llm.Tool) {
		var compact bytes.Buffer
		if err := cmp.Or(json.Compact(&compact, data), json.Unmarshal(compact.Bytes(), &tools)); err != nil {
			panic(err) // the data is embedded
		}
		return tools
	})
	return func(name string) llm.Tool {
		tool := all()[name]
		tool.Name = name
		return tool
	}
}

// Define makes a tool whose arguments are decoded into an A.
func Define[A any](def llm.Tool, run func(ctx context.Context, call Call, args A) (Result, error)) Tool {
	return Tool{Tool: def, Run: func(ctx context.Context, call Call) (Result, error) {
		args, err := Arguments[A](call.Input)
		if err != nil {
			return Result{}, err
		}
		return run(ctx, call, args)
	}}
}

// Arguments decodes a call's input.
func Arguments[A any](input string) (args A, err error) {
	err = json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(input), "{}")), &args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return args, Mistakef("Argument %q cannot be a JSON %s. Call again as the tool's schema says.", wrong.Field, wrong.Value)
	}
	if err != nil {
		return args, Mistakef("The arguments are not valid JSON (%v). Call again.", err)
	}
	return args, nil
}
