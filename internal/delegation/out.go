package delegation

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/source/picture"
)

// This file says which directory below [Options.OutDir] each command has as $BUNGYO_OUT, and brings the checks' images to the review.

const mostImagesListed = 20

// sharedOut is that of the orchestrator and the scout.
func (m *Manager) sharedOut() string { return filepath.Join(m.options.OutDir, "shared") }

// workOut is that of the implementer.
func (d *delegation) workOut() string { return filepath.Join(d.options.OutDir, d.rec.ID) }

// checksOut is that of the brief's checks on the current tree. It is emptied before they run, and no other command
// can write to it. So what it holds was made from that very tree.
func (d *delegation) checksOut() string {
	return filepath.Join(d.options.OutDir, fmt.Sprintf("%s-%.10s", d.rec.ID, d.rec.Tree))
}

// withOut gives files the directories that every role reads, and these too.
func (m *Manager) withOut(files *source.Files, dirs ...string) *source.Files {
	return files.WithOut(append(dirs, m.sharedOut(), m.options.AttachedDir)...)
}

// checksImages returns the names of the images that the checks left.
func (d *delegation) checksImages() (names []string) {
	_ = fs.WalkDir(os.DirFS(d.checksOut()), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && picture.IsNamed(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// picturesToReview returns the checks' images that the orchestrator has not seen, and the paths of all for the user.
// seen identifies those that it will then have seen of this tree.
func (d *delegation) picturesToReview(ctx context.Context) (shown agent.Result, seen []string) {
	names := d.checksImages()
	if len(names) == 0 {
		return shown, seen
	}
	files := d.options.Checkout.WithOut(d.checksOut())
	var lines, paths, leftOut []string
	for _, name := range names {
		ref := source.OutPrefix + name
		paths = append(paths, filepath.Join(d.checksOut(), name))
		if len(shown.Images) == picture.PerResult || len(lines) == mostImagesListed {
			leftOut = append(leftOut, ref)
			continue
		}
		image, err := files.Image(ctx, ref)
		if err != nil {
			lines = append(lines, "Not shown: "+err.Error())
			continue
		}
		id := fmt.Sprintf("%s %.8x", name, sha256.Sum256(image.Data))
		seen = append(seen, id)
		if slices.Contains(d.rec.Review.Pictures, id) {
			lines = append(lines, ref+" is as you saw it before.")
			continue
		}
		lines = append(lines, ref+" is attached.")
		shown.Images = append(shown.Images, image)
	}
	if len(leftOut) > 0 {
		lines = append(lines, "Read with this id to see "+text.List(leftOut, mostImagesListed))
	}
	shown.Text = "\nThe checks left images of this work:\n" + strings.Join(lines, "\n")
	notice := event.Notice{Text: "images from the checks: " + text.List(paths, mostImagesListed)}
	shown.With = []event.Event{d.origin().From(notice)}
	return shown, seen
}
