package fakellm

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // for Decode
	_ "image/jpeg"
	_ "image/png"
	"strings"

	_ "golang.org/x/image/webp" // for Decode

	"bungyo/internal/llm"
)

// Anthropic's limits, which are the tightest.
const (
	maxImages, maxImageSide, maxImageBase64 = 100, 8000, 5 << 20
	// With more images than this in a request, none may have a longer side.
	manyImages, manyImagesSide = 20, 2000
	// An image costs a token for each patch. A larger one is scaled down to the most.
	patchSide, maxImageTokens = 28, 4784
)

// Blind is a local model that takes no images.
const Blind = "text-only"

// readImage checks an image block of any format, and returns its tokens.
func (r *Request) readImage(part node) int {
	kind := map[llm.Wire]string{llm.Anthropic: "image", llm.Responses: "input_image", llm.Chat: "image_url"}[r.Wire]
	r.rejectIf(part.Get("type").Str != kind, "the content type %q is not supported", part.Get("type").Str)
	mediaType, encoded := part.Get("source.media_type").Str, part.Get("source.data").Str
	if r.Wire != llm.Anthropic {
		address := part.Get("image_url").Str + part.Get("image_url.url").Str
		mediaType, encoded, _ = strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
	}
	r.rejectIf(len(encoded) > maxImageBase64, "image exceeds 5 MB maximum")
	r.Images++
	data, _ := base64.StdEncoding.DecodeString(encoded) // what is cut short fails below
	decoded, format, err := image.Decode(bytes.NewReader(data))
	if err != nil || mediaType != "image/"+format {
		r.rejectIf(true, "could not process the image as %q", mediaType)
		return 0
	}
	size := decoded.Bounds().Size()
	r.largestImage = max(r.largestImage, size.X, size.Y)
	r.rejectIf(r.largestImage > maxImageSide, "at least one of the image dimensions exceed max allowed size: %d pixels", maxImageSide)
	patches := func(pixels int) int { return (pixels + patchSide - 1) / patchSide }
	return min(patches(size.X)*patches(size.Y), maxImageTokens)
}

// imageRefusal returns why a well-formed request has more images than the model takes, or "".
func (r *Request) imageRefusal() string {
	switch {
	case r.Images > 0 && r.Model == Blind:
		return "image input is not supported"
	case r.Images > maxImages:
		return fmt.Sprintf("Too much media: 0 document pages + %d images > %d", r.Images, maxImages)
	case r.Images > manyImages && r.largestImage > manyImagesSide:
		return "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels"
	}
	return ""
}
