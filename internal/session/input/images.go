package input

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/repo/source/picture"
)

const (
	absoluteStart = `(?:/|~/|file://)`
	imageSuffix   = `\.(?:png|jpe?g|gif|webp)`
)

var errManyImages = fmt.Errorf("a message takes at most %d images", picture.PerMessage)

// droppedImage matches the absolute path that a terminal types for a dropped image: quoted, with backslashes, or as a URL.
var droppedImage = lazy.Regexp(`(?i)(?:^|[^\w@/.:~-])(` +
	`["']` + absoluteStart + `[^"\n]+?` + imageSuffix + `["']|` +
	absoluteStart + `(?:\\.|[^\s"\\])+?` + imageSuffix + `\b)`)

// droppedImages returns the paths of the images that were dropped into a message. One in a pasted log was not.
func droppedImages(message, pasted string) (names []string) {
	for _, match := range droppedImage().FindAllStringSubmatch(source.Prose(message), -1) {
		name := strings.ReplaceAll(strings.Trim(match[1], `"'`), `\`, "")
		if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
			name = u.Path
		}
		if !strings.Contains(pasted, match[1]) {
			names = append(names, name)
		}
	}
	return names
}

// addImage reads an image that the user has named. It is read from their own files, also if the work is on a branch.
func (a Attacher) addImage(n *named, name string, quoted bool) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(a.Home, rest)
	}
	if slices.Contains(n.imageNames, name) {
		return
	}
	data, err := a.readImage(name)
	mayBeImport := quoted || filepath.IsAbs(name) // such as "@assets/logo.png" or @/logo.png
	if errors.Is(err, fs.ErrNotExist) && mayBeImport {
		return
	}
	if err == nil {
		n.images, err = AddImage(n.images, data)
	}
	if err != nil {
		n.mistakes = append(n.mistakes, fmt.Sprintf("cannot attach %s: %v", name, err))
		return
	}
	n.imageNames = append(n.imageNames, name)
}

func (a Attacher) readImage(name string) ([]byte, error) {
	for _, spelling := range a.lookUpOrder(name) {
		file := abspath.Respell("/", abspath.From(a.Root, spelling))
		switch info, err := os.Stat(file); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case a.Withheld.Matches(abspath.Resolve(file)) || a.Withheld.Matches(spelling):
			return nil, fmt.Errorf("it %w", source.ErrHidden)
		case !info.Mode().IsRegular():
			return nil, errors.New("it is not a regular file")
		case info.Size() > picture.MaxFileSize:
			return nil, picture.ErrTooLarge
		}
		return os.ReadFile(file)
	}
	return nil, fs.ErrNotExist
}

// AddImage adds an image to those of a message. After an error they are as they were.
func AddImage(images []event.Image, data []byte) ([]event.Image, error) {
	if len(images) == picture.PerMessage {
		return images, errManyImages
	}
	img, err := picture.Load(data)
	if err != nil {
		return images, err
	}
	return append(images, img), nil
}

// keepImage saves an attached image, and gives it the ref by which any role can read it.
func (a Attacher) keepImage(img *event.Image) error {
	name := fmt.Sprintf("attached-%.4x.%s", sha256.Sum256(img.Data), path.Base(img.MediaType))
	if err := disk.Replace(filepath.Join(a.ImageDir, name), img.Data); err != nil {
		return err
	}
	img.Ref = source.OutPrefix + name
	return nil
}
