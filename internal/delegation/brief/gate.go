// Package brief is the way in to the implementer: the gate that a brief must pass,
// the scope that it may write, and the pack that tells the implementer all it
// will know without asking.
package brief

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/workspace"
)

// Gate refuses a brief that an implementer could only guess at, with all its
// faults in one [agent.Mistake]. Of the brief's refs it checks those given.
func Gate(ctx context.Context, b event.Brief, refs []string, repo *workspace.Repo, files *source.Files) error {
	var faults []string
	fault := func(field string, problem error) {
		if problem != nil {
			faults = append(faults, fmt.Sprintf("- %s: %v", field, problem))
		}
	}
	if strings.TrimSpace(b.Spec) == "" {
		fault("spec", errors.New("empty; say what to build"))
	}
	for _, ref := range refs {
		_, err := files.Resolve(ctx, ref)
		if _, isDir := errors.AsType[*source.DirError](err); !isDir {
			fault("files", err)
		}
	}
	if len(b.Writes) == 0 {
		fault("writes", errors.New("empty; list the files, directories or globs that may change"))
	}
	for _, write := range b.Writes {
		fault("writes", checkWrite(ctx, repo, write))
	}
	if len(b.Acceptance) == 0 && strings.TrimSpace(b.NoChecks) == "" {
		fault("acceptance", errors.New("empty; give a command that fails unless the work is right or, if none can exist, say why in no_checks"))
	}
	for _, a := range b.Acceptance {
		fault("acceptance", check.Lint(a))
	}
	if len(faults) == 0 {
		return nil
	}
	return agent.Mistake("Brief refused; nothing was sent.\n" + strings.Join(faults, "\n"))
}

// IsEmpty reports whether a revision changes nothing.
func IsEmpty(revision event.Brief) bool {
	added := slices.Concat(revision.Files, revision.Writes, revision.MayChange, revision.Decisions)
	return strings.TrimSpace(revision.Spec) == "" && len(added) == 0 && !ChangesChecks(revision)
}

// Amend returns the brief with a revision worked in. Acceptance is replaced, and the rest is added to.
func Amend(b, revision event.Brief) event.Brief {
	if spec := strings.TrimSpace(revision.Spec); spec != "" {
		b.Spec += "\n\nAmendment, which overrides the above:\n" + spec
	}
	b.Files = text.Union(b.Files, revision.Files)
	b.Writes = text.Union(b.Writes, revision.Writes)
	b.MayChange = text.Union(b.MayChange, revision.MayChange)
	b.Decisions = text.Union(b.Decisions, revision.Decisions)
	if ChangesChecks(revision) {
		b.Acceptance = revision.Acceptance
		b.NoChecks = revision.NoChecks
	}
	return b
}

// ChangesChecks reports whether a revision replaces the brief's checks.
func ChangesChecks(revision event.Brief) bool {
	return len(revision.Acceptance) > 0 || revision.NoChecks != ""
}

// OnlyChangesChecks reports whether it does that, and has nothing else for the implementer to act on.
func OnlyChangesChecks(revision event.Brief) bool {
	additions := len(revision.Files) + len(revision.Writes) + len(revision.Decisions)
	return ChangesChecks(revision) && strings.TrimSpace(revision.Spec) == "" && additions == 0
}
