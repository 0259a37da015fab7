// Package committer has a cheap model write a commit message, in one request and with no tools.
package committer

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/role/codex"
)

//go:embed committer.md
var prompt string

const (
	maxOutput = 4000 // tokens
	// maxActions bounds the commands of Codex, which has tools whether or not it needs them.
	maxActions = 10
)

// A Change is what a message is written from.
type Change struct {
	// Tree holds the change.
	Tree  workspace.Tree
	Files []workspace.FileDiff
	// Words are the user's requests, answers and steers, oldest first.
	Words []string
	// Subjects are those of the repository's latest commits.
	Subjects []string
	// Instructions are those that govern the files, which may say how to word a commit.
	Instructions []source.Excerpt
	// Refusal, if set, is what a hook said to an earlier message.
	Refusal string
}

// A Writer is a model in bungyo's own loop or, if Codex is set, in that CLI and a read-only copy of the repository.
type Writer struct {
	Model agent.Model
	Codex *codex.CLI
}

func (w Writer) reply(ctx context.Context, t *agent.Transcript, tree workspace.Tree) error {
	if w.Codex != nil {
		return w.Codex.Reply(ctx, codex.Turn{
			Transcript: t, Model: w.Model.Name, Effort: w.Model.Effort, Rules: prompt, Tree: tree, MaxActions: maxActions,
		})
	}
	a := &agent.Agent{Transcript: t, Model: w.Model, System: prompt, MaxOutput: maxOutput}
	return a.Step(ctx)
}

// Write returns the message for a change, which is empty if the model gave none. It goes on with a transcript that was begun.
func Write(ctx context.Context, w Writer, t *agent.Transcript, c Change) (string, error) {
	if len(t.Messages()) == 0 {
		if err := t.Tell(c.describe(tools.LimitFor(w.Model.Traits.Window), t.Runtime.Redact)); err != nil {
			return "", err
		}
	}
	if _, replied := t.Latest(); !replied {
		if err := w.reply(ctx, t, c.Tree); err != nil {
			return "", err
		}
	}
	turn, _ := t.Latest()
	return unfenced(text.Printable(turn.Text)), nil
}

// describe words a change in about limit bytes. Each file has an equal share, and short ones leave theirs to the rest.
func (c Change) describe(limit int, redact func(string) string) string {
	var out strings.Builder
	for _, file := range c.Instructions {
		fmt.Fprintf(&out, "# Instructions in %s\n%s\n", file.Path, redact(file.Text))
	}
	if instructions := out.String(); len(instructions) > limit/2 { // the later files are the nearer to the change
		out.Reset()
		out.WriteString(text.Head(instructions, limit/4) + "\n[cut]\n" + text.Tail(instructions, limit/4))
	}
	fmt.Fprintf(&out, "# Recent subjects\n%s\n\n", strings.Join(c.Subjects, "\n"))
	if c.Refusal != "" {
		fmt.Fprintf(&out, "# An earlier attempt\n%s\n\n", redact(c.Refusal))
	}
	words := text.Tail(redact(strings.Join(c.Words, "\n\n")), limit/4)
	fmt.Fprintf(&out, "# The user's words, oldest first\n%s\n\n# The diff\n", words)
	files := slices.SortedStableFunc(slices.Values(c.Files), func(a, b workspace.FileDiff) int {
		return len(a.Text()) - len(b.Text())
	})
	for i, f := range files {
		if out.Len() >= limit {
			fmt.Fprintf(&out, "[and %s]\n", text.Count(len(files)-i, "more file"))
			break
		}
		header, hunks, _ := strings.Cut(redact(f.Text()), "\n")
		shown := text.Head(hunks, (limit-out.Len())/(len(files)-i))
		if len(shown) < len(hunks) {
			shown += fmt.Sprintf("\n[cut; in all +%d -%d lines]", f.Added, f.Removed)
		}
		fmt.Fprintf(&out, "%s\n%s\n", header, strings.TrimSuffix(shown, "\n"))
	}
	return out.String()
}

// unfenced takes a reply out of the code fence that some models put around it.
func unfenced(reply string) string {
	const fence = "```"
	reply = strings.TrimSpace(reply)
	if strings.HasPrefix(reply, fence) && strings.HasSuffix(reply, fence) {
		_, reply, _ = strings.Cut(strings.TrimSuffix(reply, fence), "\n")
	}
	return strings.TrimSpace(reply)
}
