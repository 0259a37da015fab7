// Package picture turns an image file into one that every provider takes, at a bounded price.
//
// A provider that refuses an image refuses the whole conversation from then on. So each is decoded in full here first.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // for Decode

	"bungyo/internal/event"
)

// The most images in a user's message or a brief, and in a tool's result.
const (
	PerMessage = 10
	PerResult  = 4
)

// The largest file that is decoded.
const (
	MaxFileSize   = 16 << 20
	maxFilePixels = 64_000_000
)

// The largest image that a model is sent. A screen of 1920×1080 fits, and costs under 3,000 tokens.
const (
	maxSide   = 2000 // Anthropic's limit in a request with many images
	maxPixels = 2_100_000
	maxBytes  = 1 << 20
)

// IsNamed reports whether a file is named like an image that [Load] takes.
func IsNamed(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

// ErrTooLarge refuses a file of more than [MaxFileSize] bytes.
var ErrTooLarge = errors.New("it is over the limit of 16 MB; crop or shrink it")

// Load returns the image that a file holds, upright, and scaled down if it is large.
func Load(data []byte) (event.Image, error) {
	if len(data) > MaxFileSize {
		return event.Image{}, ErrTooLarge
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || !IsNamed("."+format) || size.Width < 1 || size.Height < 1 {
		return event.Image{}, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	pixels := float64(size.Width) * float64(size.Height)
	if pixels > maxFilePixels {
		return event.Image{}, fmt.Errorf("it is %d×%d pixels and the limit is %d million; crop or shrink it",
			size.Width, size.Height, maxFilePixels/1_000_000)
	}
	decoded, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return event.Image{}, fmt.Errorf("it is damaged, or still being written (%w)", err)
	}
	width, height := float64(decoded.Bounds().Dx()), float64(decoded.Bounds().Dy())
	scale := min(1, maxSide/max(width, height), math.Sqrt(maxPixels/pixels))
	// OpenAI takes no animated GIF, local servers take no WebP, and models do not read a photo's EXIF rotation.
	isUprightJPEG := format == "jpeg" && decoded.ColorModel() == size.ColorModel // turning it changes its color model
	takenEverywhere := format == "png" || isUprightJPEG
	if scale == 1 && takenEverywhere && len(data) <= maxBytes {
		return event.Image{MediaType: "image/" + format, Data: data, Width: size.Width, Height: size.Height}, nil
	}
	scaled := imaging.Resize(decoded, max(1, int(width*scale)), max(1, int(height*scale)), imaging.Linear)
	white := imaging.New(scaled.Rect.Dx(), scaled.Rect.Dy(), color.White) // a JPEG would make transparent parts black
	return encode(imaging.OverlayCenter(white, scaled, 1))
}

// encode prefers PNG, which keeps small text sharp.
func encode(pixels *image.NRGBA) (event.Image, error) {
	var data bytes.Buffer
	mediaType := "image/png"
	err := png.Encode(&data, pixels)
	if data.Len() > maxBytes {
		data.Reset()
		mediaType = "image/jpeg"
		err = jpeg.Encode(&data, pixels, nil)
	}
	return event.Image{MediaType: mediaType, Data: data.Bytes(), Width: pixels.Rect.Dx(), Height: pixels.Rect.Dy()}, err
}
