package queue

import (
	"cmp"
	"context"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/session"
	"bungyo/internal/store"
)

const (
	branchPrefix = "bungyo/"
	itemTrailer  = "Bungyo-Item: "
	// placeTrailer tells which of two items with the same words a commit is for.
	placeTrailer = "Bungyo-Place: "
)

// A trace is what git and the record hold under one name.
type trace struct {
	name, session string
	standing      session.Standing
	finished      commit
	hasBranch     bool // here or at a remote
}

// A commit says that an item is finished.
type commit struct {
	id, place string
	merged    bool // HEAD has it
}

func (t trace) branch() string { return branchPrefix + t.name }

func (t trace) exists() bool { return t.hasBranch || t.finished.id != "" || t.standing.Exists }

// load finds each item's trace. HEAD counts, so that a branch may be merged and deleted.
func (q *Queue) load(ctx context.Context) error {
	log := []string{"log", "-z", "--no-show-signature", "--format=%H %B", "--fixed-strings", "--grep=" + session.FinishedTrailer}
	unmerged, unmergedErr := q.git(ctx, append(log, "--branches", "--remotes", "^HEAD", "--")...)
	merged, mergedErr := q.git(ctx, append(log, "HEAD", "--")...)
	refs, refsErr := q.git(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	err := cmp.Or(unmergedErr, mergedErr, refsErr)
	finished := map[string]commit{}
	readFinished(finished, unmerged, false)
	readFinished(finished, merged, true)
	find := func(name string) trace {
		t := trace{name: name, session: store.IDFor(q.options.Root + "\x00" + name), finished: finished[name]}
		t.hasBranch = strings.Contains(refs, "/"+t.branch()+"\n")
		if err == nil {
			t.standing, err = q.archive.Standing(t.session)
		}
		return t
	}
	for _, t := range q.tasks {
		t.trace = find(t.Name)
		if t.place == "" {
			continue
		}
		// An item keeps the name that its work began under, however its twins come and go.
		belongsToTwin := t.hasTwin && !t.began(t.trace)
		if placed := find(t.place); placed.exists() || belongsToTwin {
			t.trace = placed
		}
	}
	return err
}

// began reports whether the trace under the name that twins share is this item's.
func (i Item) began(t trace) bool {
	switch {
	case t.finished.place != "":
		return t.finished.place == i.place
	case t.standing.Request != "":
		return words(t.standing.Request) == words(i.request.Text)
	}
	return i.under == ""
}

// trailers returns what ends the message of each of the item's commits.
func (t *task) trailers() string {
	if t.under == "" {
		return itemTrailer + t.name
	}
	return itemTrailer + t.name + "\n" + placeTrailer + t.place
}

// lastItem takes the last item that a message names, since a model wrote all but its end. A squash may have indented it.
var lastItem = lazy.Regexp(`(?s).*` + itemTrailer + `([\w-]+)\s+(?:` + placeTrailer + `([\w-]+))?`)

// readFinished adds the items that the commits of a log finish. A squash holds the messages of several.
func readFinished(finished map[string]commit, log string, merged bool) {
	for entry := range strings.SplitSeq(log, "\x00") {
		id, message, _ := strings.Cut(entry, " ")
		parts := strings.Split(message, session.FinishedTrailer)
		for _, part := range parts[:len(parts)-1] {
			if m := lastItem().FindStringSubmatch(part); m != nil {
				finished[m[1]] = commit{id: id, place: m[2], merged: merged}
			}
		}
	}
}
