// Package scout is the cheap role that explores, so that the orchestrator need not.
//
// A scout only points: the lines it cites are read from disk by whoever asked,
// so it cannot misquote them.
package scout

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/delegation"
	"bungyo/internal/repo/project"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

var (
	//go:embed scout.md
	prompt string
	//go:embed tools.json
	definitions []byte

	definition = agent.Definitions(definitions)
)

// Bounds of one exploration.
const (
	maxTurns  = 30
	maxTokens = 150_000
	maxOutput = 8_000
	noLimit   = 1000 * time.Hour
)

// A Scout answers questions about a repository.
type Scout interface {
	// Explore goes on with the task's transcript, which it opens if it is empty.
	Explore(ctx context.Context, task Task) (Report, error)
}

// A Task is one question.
type Task struct {
	Transcript *agent.Transcript
	Question   string
	Files      *source.Files
	// Trees names the tree that Files reads, for a scout that needs a copy of it.
	Trees Trees
	// Limit is how long it may look before it must report what it has, or 0. See [allowance].
	Limit time.Duration
}

// Trees gives a scout the tree that it explores.
type Trees interface {
	Head(ctx context.Context) (workspace.Tree, error)
	Scratch() *delegation.Scratch
}

// A Report is a short answer and the refs that bear it out.
type Report struct {
	Answer string   `json:"answer"`
	Refs   []string `json:"refs"`
	// Checks are the project's own, if it was asked for them.
	Checks []project.Named `json:"checks"`
}

// begin opens an empty transcript with an overview of the files, and the question.
func (t Task) begin(ctx context.Context) error {
	if len(t.Transcript.Messages()) > 0 {
		return nil
	}
	paths, err := t.Files.List(ctx)
	if err != nil {
		return err
	}
	return t.Transcript.Tell(Overview(paths) + "\n" + t.Question)
}

func tookTooLong(limit time.Duration) error { return fmt.Errorf("it took over %s", limit) }
