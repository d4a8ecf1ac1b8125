package karpentersim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kubesim "pooldeck/backend/kube/sim"
)

const (
	eventLife  = time.Hour
	usualQuiet = 2 * time.Minute
)

// quiet is how long the controller keeps from repeating itself, by reason.
var quiet = map[string]time.Duration{"FailedScheduling": 5 * time.Minute, "NoCompatibleInstanceTypes": time.Minute}

type eventKey struct {
	about  types.UID
	reason string
}

// emit reports what holds now. A repeat raises the count of the event, and other words make a new one.
func (k *Karpenter) emit(about corev1.ObjectReference, kind, reason, message string) {
	key, pause, now := eventKey{about.UID, reason}, cmp.Or(quiet[reason], usualQuiet), metav1.NewTime(k.now())
	sent := k.latest[key]
	if sent != nil && !k.plane.Reached(sent.LastTimestamp.Add(pause)) {
		return
	}
	if sent == nil || sent.Message != message {
		sent = &corev1.Event{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), UID: k.newUID(), CreationTimestamp: now,
			},
			InvolvedObject: about, Type: kind, Reason: reason, Message: message, FirstTimestamp: now,
			Source: corev1.EventSource{Component: controllerName}, ReportingController: controllerName,
		}
		sent.Name = fmt.Sprintf("%s.%x", about.Name, now.UnixNano()+int64(k.serial))
		k.events, k.latest[key] = append(k.events, sent), sent
	}
	sent.Count, sent.LastTimestamp = sent.Count+1, now
	kubesim.Put(k.plane.Events(), *sent)
	// If it still holds then, it is said again.
	k.plane.Reached(now.Add(pause))
}

func (k *Karpenter) expireEvents() {
	k.events = slices.DeleteFunc(k.events, func(e *corev1.Event) bool {
		if !k.plane.Reached(e.LastTimestamp.Add(eventLife)) {
			return false
		}
		k.plane.Events().Remove(e.Namespace, e.Name)
		if key := (eventKey{e.InvolvedObject.UID, e.Reason}); k.latest[key] == e {
			delete(k.latest, key)
		}
		return true
	})
}
