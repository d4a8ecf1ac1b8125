package sim

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"
)

// Fault is a way for one call to go wrong.
type Fault string

// The faults. The first five strike before the cloud sees the call; the rest
// let it act, then spoil its answer.
const (
	NoFault     Fault = ""
	Throttle    Fault = "throttle"
	ServerError Fault = "5xx"
	Reset       Fault = "reset"
	Hang        Fault = "hang"
	Gateway     Fault = "gateway"
	LostAnswer  Fault = "lost"
	LateError   Fault = "late-5xx"
	Truncated   Fault = "truncated"
	HTML        Fault = "html"
)

// Faults lists them all.
var Faults = []Fault{Throttle, ServerError, Reset, Hang, Gateway, LostAnswer, LateError, Truncated, HTML}

const proxyPage = "<html><body><h1>Proxy notice</h1><p>Please try again later.</p></body></html>"

// Call is one request that reached a [Front].
type Call struct {
	Method, Path string
	// Target names the operation, in a protocol that has one path for all.
	Target string
	Write  bool
}

// Front stands before a cloud, adding latency and faults and counting calls.
type Front struct {
	Cloud   Cloud
	Latency time.Duration

	mu      sync.Mutex
	choose  func(Call) Fault
	calls   int
	written []Call
}

// Inject has choose pick the fault for each later call, one call at a time.
// Nil ends the faults.
func (f *Front) Inject(choose func(Call) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.choose = choose
}

// Calls counts the requests so far.
func (f *Front) Calls() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls
}

// Writes lists the requests so far that asked for a change.
func (f *Front) Writes() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append([]Call(nil), f.written...)
}

func (f *Front) note(call Call) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls++
	if call.Write {
		f.written = append(f.written, call)
	}
	if f.choose == nil {
		return NoFault
	}
	return f.choose(call)
}

func (f *Front) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	fault := f.note(Call{Method: request.Method, Path: request.URL.Path, Target: request.Header.Get("X-Amz-Target"), Write: f.Cloud.IsWrite(request)})
	if f.Latency > 0 {
		select {
		case <-time.After(f.Latency):
		case <-request.Context().Done():
			return
		}
	}
	switch fault {
	case NoFault:
		f.Cloud.ServeHTTP(w, request)
	case Throttle:
		f.Cloud.Throttle(w, request)
	case ServerError:
		w.WriteHeader(http.StatusInternalServerError)
	case Gateway:
		WritePage(w, http.StatusBadGateway, proxyPage)
	case Hang:
		<-request.Context().Done()
		panic(http.ErrAbortHandler)
	case Reset:
		panic(http.ErrAbortHandler)
	default:
		f.spoil(w, request, fault)
	}
}

func (f *Front) spoil(w http.ResponseWriter, request *http.Request, fault Fault) {
	answer := httptest.NewRecorder()
	// A watch has no end to wait for.
	if !request.URL.Query().Has("watch") {
		f.Cloud.ServeHTTP(answer, request)
	}
	switch fault {
	case LateError:
		w.WriteHeader(http.StatusInternalServerError)
	case HTML:
		WritePage(w, http.StatusOK, proxyPage)
	case Truncated:
		body := answer.Body.Bytes()
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	default:
		panic(http.ErrAbortHandler)
	}
}
