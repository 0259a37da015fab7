// Package tools is how every role looks at a tree: read, search and run.
//
// Each result is bounded, and says what it left out and how to get it. Which
// files may be read is decided by package source, and what a command may do by
// package sandbox.
package tools

import (
	"context"
	_ "embed"
	"strings"

	"bungyo/internal/agent"
)

//go:embed tools.json
var definitions []byte

var definition = agent.Definitions(definitions)

// ReadArgs are the arguments of read.
type ReadArgs struct {
	Files []string `json:"files"`
}

// SearchArgs are the arguments of search.
type SearchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

// RunArgs are the arguments of run.
type RunArgs struct {
	Command string `json:"command"`
	Network bool   `json:"network"`
}

// Looking returns the read and search tools of a cheap role. open gives the
// reader for each call, and may wait until its tree is ready.
func Looking(t *agent.Transcript, open func(context.Context) (Reader, error)) []agent.Tool {
	return []agent.Tool{
		agent.Define(definition("read"), func(ctx context.Context, _ agent.Call, args ReadArgs) (agent.Result, error) {
			r, err := open(ctx)
			if err != nil {
				return agent.Result{}, err
			}
			t.Step(t.Origin, "reading "+strings.Join(args.Files, ", "))
			return r.Read(ctx, args)
		}),
		agent.Define(definition("search"), func(ctx context.Context, _ agent.Call, args SearchArgs) (agent.Result, error) {
			r, err := open(ctx)
			if err != nil {
				return agent.Result{}, err
			}
			t.Step(t.Origin, "searching for "+args.Pattern)
			return r.Search(ctx, args)
		}),
	}
}

// Running returns the run tool of a cheap role, around the function that carries it out.
func Running(t *agent.Transcript, run func(context.Context, RunArgs) (agent.Result, error)) agent.Tool {
	return agent.Define(definition("run"), func(ctx context.Context, _ agent.Call, args RunArgs) (agent.Result, error) {
		t.Step(t.Origin, "running "+args.Command)
		return run(ctx, args)
	})
}
