// Package tools is how every role looks at a tree: read, search and run.
//
// Each result is bounded, and says what it left out and how to get it. Which
// files may be read is decided by package source, and what a command may do by
// package sandbox.
package tools

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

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
	// Timeout is in seconds.
	Timeout int `json:"timeout"`
	// Call is the model's call, if one asks for the command.
	Call agent.Key `json:"-"`
	// Box is where the command leaves its processes. With none, they end with it.
	Box *sandbox.Box `json:"-"`
	// Share opens the box's servers to the user, if they approve. OnPages is then given the URLs whenever they change.
	Share   bool                 `json:"-"`
	OnPages func(pages []string) `json:"-"`
}

// Within returns how long the command may run, if no command may run for longer than limit.
func (a RunArgs) Within(limit time.Duration) time.Duration {
	if a.Timeout > 0 && float64(a.Timeout) < limit.Seconds() {
		return time.Duration(a.Timeout) * time.Second
	}
	return limit
}

// ReadAndSearch returns the read and search tools of a cheap role.
func ReadAndSearch(r Reader) []agent.Tool {
	return ReadAndSearchWhenReady(func() (Reader, error) { return r, nil })
}

// ReadAndSearchWhenReady is [ReadAndSearch] for a tree that each call may have to wait for.
func ReadAndSearchWhenReady(reader func() (Reader, error)) []agent.Tool {
	images := &Seen{}
	return []agent.Tool{
		agent.Define(definition("read"), func(ctx context.Context, _ agent.Call, args ReadArgs) (agent.Result, error) {
			r, err := reader()
			if err != nil {
				return agent.Result{}, err
			}
			r.seenImages = images
			return r.Read(ctx, args)
		}),
		agent.Define(definition("search"), func(ctx context.Context, _ agent.Call, args SearchArgs) (agent.Result, error) {
			r, err := reader()
			if err != nil {
				return agent.Result{}, err
			}
			return r.Search(ctx, args)
		}),
	}
}

// DescribeRun fills in a description's placeholders: SHELL with the name of this machine's shell, and LIMIT with the
// seconds that a command may take. A limit of 0 is not known yet.
func DescribeRun(d agent.Definition, limit time.Duration) agent.Definition {
	seconds := "command_timeout"
	if limit > 0 {
		seconds = fmt.Sprint(limit.Seconds())
	}
	d.Description = strings.NewReplacer("SHELL", sandbox.ShellName(), "LIMIT", seconds).Replace(d.Description)
	return d
}

// Run returns the run tool of a cheap role, around the function that carries it out.
func Run(limit time.Duration, run func(context.Context, RunArgs) (agent.Result, error)) agent.Tool {
	return agent.Define(DescribeRun(definition("run"), limit), func(ctx context.Context, call agent.Call, args RunArgs) (agent.Result, error) {
		args.Call = call.Key
		return run(ctx, args)
	})
}
