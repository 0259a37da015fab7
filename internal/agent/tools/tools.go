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
	"bungyo/internal/sandbox"
)

//go:embed tools.json
var definitions []byte

var definition = agent.Definitions(definitions)

// ReadArgs are the arguments of read.
type ReadArgs struct {
	Files []string `json:"files" alias:"file,path,paths,refs"`
}

// SearchArgs are the arguments of search.
type SearchArgs struct {
	Pattern string `json:"pattern" alias:"query,regex"`
	Path    string `json:"path"`
}

// RunArgs are the arguments of run.
type RunArgs struct {
	Command string `json:"command" alias:"cmd"`
	Network bool   `json:"network"`
	// Call is the model's call, if one asks for the command.
	Call agent.Key `json:"-"`
}

// A ReaderSource gives the reader for each call. It may wait until its tree is ready.
type ReaderSource interface {
	Reader(ctx context.Context) (Reader, error)
}

// Reader implements [ReaderSource], for a tree that is ready.
func (r Reader) Reader(context.Context) (Reader, error) { return r, nil }

// ReadAndSearch returns the read and search tools of a cheap role.
func ReadAndSearch(source ReaderSource) []agent.Tool {
	return []agent.Tool{
		agent.Define(definition("read"), func(ctx context.Context, _ agent.Call, args ReadArgs) (agent.Result, error) {
			r, err := source.Reader(ctx)
			if err != nil {
				return agent.Result{}, err
			}
			return r.Read(ctx, args)
		}),
		agent.Define(definition("search"), func(ctx context.Context, _ agent.Call, args SearchArgs) (agent.Result, error) {
			r, err := source.Reader(ctx)
			if err != nil {
				return agent.Result{}, err
			}
			return r.Search(ctx, args)
		}),
	}
}

// WithShellName fills in the name of this machine's shell where a description has the placeholder SHELL.
func WithShellName(d agent.Definition) agent.Definition {
	d.Description = strings.Replace(d.Description, "SHELL", sandbox.ShellName(), 1)
	return d
}

// Run returns the run tool of a cheap role, around the function that carries it out.
func Run(run func(context.Context, RunArgs) (agent.Result, error)) agent.Tool {
	return agent.Define(WithShellName(definition("run")), func(ctx context.Context, call agent.Call, args RunArgs) (agent.Result, error) {
		args.Call = call.Key
		return run(ctx, args)
	})
}
