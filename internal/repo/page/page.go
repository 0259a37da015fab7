// Package page reads a web page as Markdown, from hosts that the user allows.
package page

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"bungyo/internal/event"
	"bungyo/internal/sandbox/proxy"
)

const (
	maxSize      = 5 << 20
	maxRedirects = 10
	timeout      = 30 * time.Second // of one request
)

// A Fetcher gets pages.
type Fetcher struct {
	Approver event.Approver
	// Proxy returns the way to the hosts that these entries of allow_hosts name.
	Proxy func(hosts []string) (*proxy.Proxy, error)
}

// A reply is a page's text, or where it has moved to.
type reply struct {
	text     string
	redirect *url.URL
}

// Fetch returns a page's text. A URL that the user typed needs no approval, but a redirect from it does.
func (f Fetcher) Fetch(ctx context.Context, address string, typed bool) (string, error) {
	at, err := url.Parse(address)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	for range maxRedirects {
		got, err := f.getApproved(ctx, at, typed)
		if err != nil || got.redirect == nil {
			return got.text, err
		}
		at = got.redirect
		typed = false
	}
	return "", errors.New("it redirects too often")
}

// getApproved makes one request, and seeks approval for what that is refused: its host, then a local address.
func (f Fetcher) getApproved(ctx context.Context, at *url.URL, typed bool) (reply, error) {
	isWeb := at.Scheme == "http" || at.Scheme == "https"
	if !isWeb || strings.Contains(at.Host, "*") {
		return reply{}, fmt.Errorf("%s is not a web address", at)
	}
	var hosts []string
	if typed {
		hosts = append(hosts, at.Scheme+"://"+at.Host)
	}
	hosts = append(hosts, f.Approver.Allowed(event.AccessHost)...)
	for approvals := 0; ; approvals++ {
		way, err := f.Proxy(hosts)
		if err != nil {
			return reply{}, err
		}
		got, err := get(ctx, way, at)
		refused := way.TakeUse().Refused
		way.Close()
		if len(refused) == 0 || approvals == 2 {
			return got, err
		}
		need := event.Need{
			Access: event.AccessHost, Subject: refused[0].String(), Detail: at.String(),
			Reason: "A model wants to read this page. A yes lets models and their commands reach the host, and send it what they can read.",
		}
		if err := f.Approver.Approve(ctx, need); err != nil {
			return reply{}, err
		}
		hosts = append(hosts, need.Subject)
	}
}

func get(ctx context.Context, way http.RoundTripper, at *url.URL) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("User-Agent", "bungyo")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.5")
	response, err := way.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return reply{redirect: next}, nil
	}
	if response.StatusCode/100 != 2 {
		return reply{}, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxSize+1))
	if err != nil {
		return reply{}, err
	}
	if len(body) > maxSize {
		return reply{}, fmt.Errorf("it is over %d MB", maxSize>>20)
	}
	text, err := toText(body, response.Header.Get("Content-Type"), at)
	return reply{text: text}, err
}

// toText turns HTML into Markdown, and leaves other text as it is.
func toText(body []byte, contentType string, at *url.URL) (string, error) {
	sniffed := http.DetectContentType(body)
	if !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("it is not text (%s)", sniffed)
	}
	if !utf8.Valid(body) {
		encoding, _, _ := charset.DetermineEncoding(body, contentType)
		body, _ = encoding.NewDecoder().Bytes(body) // it replaces what it cannot decode
	}
	text := string(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !strings.Contains(strings.ToLower(cmp.Or(contentType, sniffed)), "html") {
		return text, nil
	}
	tables := table.NewTablePlugin(
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
	)
	plugins := converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables)
	return converter.NewConverter(plugins).ConvertString(text, converter.WithDomain(at.String()))
}
