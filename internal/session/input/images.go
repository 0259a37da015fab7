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
	"bungyo/internal/secret"
)

const (
	imageStart  = `(?:[@＠]|/|~/|file://)`
	imageSuffix = `\.(?:png|jpe?g|gif|webp)`
)

var errManyImages = fmt.Errorf("a message takes at most %d images", picture.PerMessage)

// imagePath matches an image named with @, or by the absolute path that a
// terminal types for a dropped file: quoted, with backslashes, or as a URL.
var imagePath = lazy.Regexp(`(?i)(?:^|[^\w@/.:~-])(` +
	`["']` + imageStart + `[^"\n]+?` + imageSuffix + `["']|[@＠]"[^"\n]+` + imageSuffix + `"|` +
	imageStart + `(?:\\.|[^\s"\\])+?` + imageSuffix + `\b)`)

// addImages reads the images that a message names.
// A path after @ is relative to one of dirs, and must be there.
func (n *named) addImages(input Input, home string, withheld *secret.Paths, dirs ...string) error {
	for _, match := range imagePath().FindAllStringSubmatch(source.Prose(input.Text), -1) {
		name := strings.TrimLeft(match[1], "@＠")
		mentioned := name != match[1]
		name = strings.ReplaceAll(strings.Trim(name, `"'`), `\`, "")
		if u, err := url.Parse(name); err == nil && u.Scheme == "file" {
			name = u.Path
		}
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = filepath.Join(home, rest)
		}
		dropped := filepath.IsAbs(name) && !strings.Contains(input.Pasted, match[1])
		meant := mentioned || dropped
		if !meant || slices.Contains(n.imageNames, name) {
			continue
		}
		img, err := readImage(name, withheld, dirs)
		switch {
		case errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(name): // such as the import alias @/logo.png
			continue
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("there is no image %s", name)
		case err != nil:
			return fmt.Errorf("cannot attach %s: %w", name, err)
		case len(n.images) == picture.PerMessage:
			return errManyImages
		}
		n.images = append(n.images, img)
		n.imageNames = append(n.imageNames, name)
	}
	return nil
}

func readImage(name string, withheld *secret.Paths, dirs []string) (event.Image, error) {
	file := abspath.Respell("/", name)
	if !filepath.IsAbs(name) {
		for _, dir := range dirs {
			file = filepath.Join(dir, abspath.Respell(dir, name))
			if _, err := os.Stat(file); err == nil {
				break
			}
		}
	}
	switch info, err := os.Stat(file); {
	case err != nil:
		return event.Image{}, err
	case withheld.Matches(abspath.Resolve(file)) || withheld.Matches(name):
		return event.Image{}, fmt.Errorf("it %w", source.ErrHidden)
	case !info.Mode().IsRegular():
		return event.Image{}, errors.New("it is not a regular file")
	case info.Size() > picture.MaxFileSize:
		return event.Image{}, picture.ErrTooLarge
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return event.Image{}, err
	}
	return picture.Load(data)
}

// AddImage adds an image that a front end was given as bytes to those of a message.
func AddImage(images []event.Image, data []byte) ([]event.Image, error) {
	if len(images) == picture.PerMessage {
		return nil, errManyImages
	}
	img, err := picture.Load(data)
	return append(images, img), err
}

// keepImage saves an attached image, and gives it the ref by which any role can read it.
func (a Attacher) keepImage(img *event.Image) error {
	name := fmt.Sprintf("attached-%.4x.%s", sha256.Sum256(img.Data), path.Base(img.MediaType))
	if err := errors.Join(disk.MakeDirs(a.ImageDir), disk.Replace(filepath.Join(a.ImageDir, name), img.Data)); err != nil {
		return err
	}
	img.Ref = source.OutPrefix + name
	return nil
}
