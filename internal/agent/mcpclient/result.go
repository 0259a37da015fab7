package mcpclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/repo/source/picture"
)

// A tap takes every answer to a tool call past the SDK, as the one text of a result. The SDK would round large numbers,
// refuse a new type of content, and take some of a tool's error codes for a broken connection.
type tap struct {
	mcp.Connection
	transport mcp.Transport
	calls     sync.Map // the ids of tool calls that have no answer yet
	// version is the protocol's, once it is agreed. Through a tap, the SDK cannot tell its HTTP transport.
	version atomic.Pointer[string]
}

// Connect makes the tap a transport.
func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" {
		t.calls.Store(request.ID, true)
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return message, err
	}
	if _, isCall := t.calls.LoadAndDelete(response.ID); !isCall {
		if version := gjson.GetBytes(response.Result, "protocolVersion").Str; version != "" {
			t.version.Store(&version)
		}
		return message, err
	}
	wrapper := mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(response.Result)}}}
	if refusal, ok := response.Error.(*jsonrpc.Error); ok { //nolint:errorlint // a server's own error is never wrapped
		wrapper = mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: refusalText(refusal)}}}
	} else if response.Error != nil {
		return message, err
	}
	encoded, err := json.Marshal(&wrapper)
	return &jsonrpc.Response{ID: response.ID, Result: encoded}, err
}

func refusalText(refusal *jsonrpc.Error) string {
	return strings.TrimSpace(fmt.Sprintf("%s (error %d)\n%s", refusal.Message, refusal.Code, refusal.Data))
}

// A reply is what a tool has answered.
type reply struct {
	text   string
	images []event.Image
	failed bool
}

// readResult returns all that a result holds. Structured content that a text repeats is given once.
func readResult(result gjson.Result) reply {
	r := reply{failed: result.Get("isError").Bool()}
	var parts []string
	for _, content := range result.Get("content").Array() {
		data, err := base64.StdEncoding.DecodeString(content.Get("data").Str)
		hasRoom := len(r.images) < picture.PerResult && !r.failed
		if content.Get("type").Str != "image" || err != nil || !hasRoom {
			parts = append(parts, contentText(content))
		} else if image, err := picture.Load(data); err != nil {
			parts = append(parts, fmt.Sprintf("[An image is left out: %v.]", err))
		} else {
			r.images = append(r.images, image)
		}
	}
	structured := result.Get("structuredContent")
	repeats := func(part string) bool {
		wrapsIt := len(structured.Map()) == 1 && structured.Get("result").String() == part // as Python's SDK sends a plain value
		return wrapsIt || sameJSON(part, structured.Raw)
	}
	if structured.Type != gjson.Null && !slices.ContainsFunc(parts, repeats) {
		parts = append(parts, structured.Get("@ugly").Raw)
	}
	r.text = strings.Join(parts, "\n")
	return r
}

func contentText(content gjson.Result) string {
	switch content.Get("type").Str {
	case "text":
		return content.Get("text").String()
	case "image", "audio":
		return leftOut(content)
	case "resource":
		resource := content.Get("resource")
		if resource.Get("blob").Exists() {
			return resource.Get("uri").Str + ": " + leftOut(resource)
		}
		return resource.Get("uri").Str + ":\n" + resource.Get("text").Str
	}
	return content.Get("@ugly").Raw // a link, or a newer type
}

func leftOut(binary gjson.Result) string {
	return fmt.Sprintf("[A file of the type %s is left out.]", cmp.Or(binary.Get("mimeType").Str, "binary"))
}

// sameJSON reports whether two texts are one JSON value, apart from spaces and the order of keys.
func sameJSON(a, b string) bool { return gjson.Valid(a) && canonical(a) == canonical(b) }

// canonical returns one spelling of a JSON value, with its numbers as they were written.
func canonical(value string) string { return gjson.Get(value, `@pretty:{"sortKeys":true}|@ugly`).Raw }
