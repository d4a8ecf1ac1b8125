package ops

import (
	"os"
	"strconv"
	"strings"

	"pooldeck/backend"
)

// noteKind is told from another by its address, as a sentinel error is, and never by its words.
type noteKind struct{ sentence string }

func says(sentence string) *noteKind { return &noteKind{sentence} }

// The kinds of note. A $name stands for the note's field of that name.
var (
	quoted = says("$quote")

	skipLabelsSame        = says("its labels are already so")
	skipTaintsSame        = says("its taints are already so")
	skipSettingsSame      = says("its settings are already so")
	skipSizesSame         = says("it already has $sizes")
	skipBulkWakesNone     = says("it is suspended, and a scale of several pools wakes none")
	skipStaysSuspended    = says("it is suspended, and stays so")
	skipAlreadySuspended  = says("it is already suspended")
	skipAlreadyAtZero     = says("it is already at zero")
	skipNotSuspended      = says("it is not suspended")
	skipRecordStale       = says("it is not suspended; its record ($record) is stale")
	skipNeverShrinks      = says("it is not suspended, and a resume never shrinks a pool")
	skipZeroWithoutRecord = says("it is at zero, and has no suspend record")
	skipNothingToUndo     = says("operation $operation changed nothing")
	skipAlreadyUndone     = says("it is already as it was before operation $operation")
	skipNodesSame         = says("the nodes are already ${name}ed")
	skipAlreadyReplaced   = says("already replaced: $name")

	refuseUnread        = says("the pool could not be read: $quote")
	refuseUnsureName    = says("$quotedName may also name something in $place, which could not be read ($quote); use the full address: $command")
	refuseNotAWrite     = says("$name is not a write")
	refuseReadOnly      = says("source $name is read-only; run without --read-only, and without readOnly in its config")
	refuseDeleting      = says("the pool is being deleted")
	refuseOwned         = says("$name owns this pool and will revert the change; make the change there")
	refuseDefined       = says("$name owns this pool and will revert the change; the change will last if it is made at $place")
	refuseWritePending  = says("operation $operation ($quote) does not show in the pool yet, and still may; try again after `pooldeck wait $operation`")
	refuseJournalUnread = says("the pool is at zero, and its suspend record may be on this machine: $quote")

	refuseNewerRecord     = says("a newer pooldeck wrote this pool's suspend record, which a suspend would replace; upgrade pooldeck")
	refuseSizesMayLag     = says("the pool is being changed ($quote), so its sizes may not be the ones to remember; try again when that ends")
	refuseSizesIncomplete = says("the cloud did not give all of the pool's sizes ($sizes), so they could not be restored; scale it instead")
	refuseUndrainable     = says("$quote; suspend without --drain, or mend the access")
	refuseSuspendUnderWay = says("the pool has a suspend record and is being changed ($quote), which may be a suspend under way; try again when that ends")
	refuseResumeToZero    = says("$sizes asks for no nodes, which is not a resume; give a larger size")
	refuseSizesHidden     = says("the cloud restores a stopped pool's sizes by itself; resume it without sizes, and then scale it")
	refuseNoRecord        = says("the pool has no suspend record; $howToResume")
	refuseNoRecordHere    = says("the pool has no suspend record here, though another machine may have one; $howToResume")
	refuseNoOwnRecord     = says("the pool has no suspend record of its own, though $name may have one; $howToResume")
	refuseUnusableRecord  = says("the pool's suspend record cannot be used ($quote); $howToResume")
	refuseStaleRecord     = says("the pool's suspend record is stale; $howToResume")
	refuseUnexplainedZero = says("the pool was set to zero and has no suspend record here, though its tag may have been removed, or its suspend denied tags " +
		"(if it is meant to stay at zero, leave it out of the resume); $howToResume")

	refuseUndoOtherPool = says("the pool that operation $operation changed is gone; this is another with the same name")
	refuseUndoDraining  = says("operation $operation is still draining; uncordon any of its nodes to call it off")
	refuseUndoUnsent    = says("operation $operation has not been sent yet; try again when it has")
	refuseUndoUnset     = says("the pool had no value of its own before operation $operation, and the cloud cannot unset one; set the value that you want")
	refuseUndoDrift     = says("the pool has changed since operation $operation: $quote")
	refuseUndoSuspended = says("the pool has changed since operation $operation: it was suspended again, from $record")

	refuseBadName       = says("$quotedName cannot name a pool here; use $quote")
	refuseNoName        = says("the new pool needs a name")
	refuseSameName      = says("the new pool needs a name of its own")
	refuseNameTaken     = says("$place already has a pool named $name; choose another name")
	refuseNameUnchecked = says("whether the name $name is free could not be checked: $quote")

	refuseShrinkDecided  = says("an earlier replace has sent the removal of $name, and --shrink cannot be changed now; `$command` sees it through, and scale sets the size")
	refuseBeingChanged   = says("the pool is being changed ($quote); try again when that ends")
	refuseNotInNodes     = says("the pool's size is not a number of nodes, so a successor could not be told; drain the node, and remove its machine in the cloud")
	refuseUncounted      = says("the cloud did not count the pool's machines")
	refuseNoneToReplace  = says("the pool asks for no nodes, so it has none to replace or to shrink by; resume it, or remove the machine in the cloud")
	refuseBelowMin       = says("that would leave $nodes, and the pool's min is $bound; lower min first, or leave out --shrink")
	refuseRefillsToMin   = says("an autoscaled pool refills only to its min of $bound, so no successor would start; add --shrink and leave it to the autoscaler, or raise min to $count first")
	refuseSurplusMachine = says("the pool has $machines and asks for $bound, so no successor would start; let it settle, or scale it first")

	warnThroughDefiner   = says("This is $name, written through the resource that defines it.")
	warnQueued           = says("The cloud takes one change at a time here, so this waits for operation $operation.")
	warnHalfDone         = says("Operation $operation is half done: $quote.")
	warnOrder            = says("In each cluster the pools go in the order shown: system pools sleep first and a default pool last, and both wake first.")
	warnNotSurveyed      = says("$place was not checked for capacity outside its pools: $quote.")
	warnOtherCapacity    = says("In $place a suspend does not reach: $quote.")
	warnDesiredCarried   = says("Desired moves to $count, to stay within the new bounds.")
	warnDesiredMayMove   = says("If a cluster autoscaler runs here, it can move desired again; only min and max bind it.")
	warnPins             = says("The definition leaves desired to an autoscaler, and will now pin it.")
	warnZeroForgets      = says("Scaling to zero does not remember the sizes; suspend does.")
	warnStaleRemoved     = says("A stale suspend record ($record) is removed, since these bounds would make it count again.")
	warnScaleResumes     = says("The pool is suspended, so this resumes it.")
	warnMachinesHeld     = says("Machines may run on, and be billed: they are kept by $quote. Lift that in the cloud first.")
	warnNodesRemoved     = says("The cloud removes $nodes, and " + podsStop)
	warnSomeNodesRemoved = says("The cloud removes nodes, and " + podsStop)
	warnTaintEvicts      = says("$name evicts every pod on the pool that does not tolerate it, at once and whatever its disruption budget.")
	warnDeleteIsFinal    = says("Deleting cannot be undone. The journal keeps the pool's definition, without secrets.")
	warnSuspendInstead   = says("To stop it and keep it, suspend it instead: $command")

	warnObservedZero     = says("The pool was last observed at zero, and may have grown since. A resume starts one node, and leaves the rest to its autoscaler.")
	warnStillRunning     = says("The pool is suspended but running. Its record is kept: $sizes.")
	warnHalfway          = says("The pool is half-way through a suspend or a resume. Its record is kept: $sizes.")
	warnStaleReplaced    = says("A stale record ($record) is replaced by the present sizes ($sizes).")
	warnUnusableReplaced = says("The pool's suspend record cannot be used ($quote), and is replaced.")
	warnUnevenZones      = says("The pool's zones hold different counts, which a resume cannot ask for. It will restore $sizes.")
	warnMayBeWoken       = says("If a cluster autoscaler runs elsewhere in the cluster, it can wake the pool for pending pods.")
	warnNoPlaceForRecord = says(noPlaceForRecord + keptLocally + "$command")
	warnLocalRecord      = says("This goes by this machine's own record ($record). A later suspend from another would not show here.")
	warnKeepsMore        = says("The pool already has more than $nodes, and keeps them.")

	warnDrain       = says(drainWaits)
	warnDrainFirst  = says(drainWaits + " If it does not finish, the pool is not suspended.")
	warnNotDrained  = says("It is not drained first: $quote.")
	warnDeadNodes   = says("$name $are dead, and can never confirm that a pod has stopped. Pods there are evicted and not waited for; a StatefulSet's start again only once the node is gone.")
	warnLeftOut     = says("Already replaced, and left out: $name.")
	warnMayBeGone   = says("An earlier replace may have removed $name. This one first finds out, and sees it through.")
	warnAwaitsEnd   = says("An earlier replace removed $name, and this one first waits for the end of that.")
	warnGrown       = says("An earlier replace has raised desired for the successor of $name, so this one does not.")
	warnNoNode      = says("$name has no node, so there is nothing to drain. Another machine may fail to join for the same reason.")
	warnDestroys    = says("The machine is destroyed, with its local disks and emptyDir data. That cannot be undone.")
	warnNoSuccessor = says("A successor may not come: $quote")
)

const (
	podsStop         = "the pods there stop. Do not count on disruption budgets to prevent that."
	drainWaits       = "Draining waits for disruption budgets. Pods lose their emptyDir data, and the nodes stay cordoned whatever the result."
	noPlaceForRecord = "This cloud has no place for a suspend record"
	keptLocally      = ", so the sizes are kept locally, on this machine only. From any other, resume with: "
)

// String is the note's sentence. A field's text is never expanded in its turn.
func (n Note) String() string {
	if n.kind == nil {
		return ""
	}
	return os.Expand(n.kind.sentence, n.field)
}

func (n Note) field(name string) string {
	switch name {
	case "name":
		return n.name
	case "quotedName":
		return strconv.Quote(n.name)
	case "place":
		return n.place
	case "quote":
		return n.quote
	case "command":
		return n.command
	case "operation":
		return strconv.FormatInt(n.operation, 10)
	case "count":
		return strconv.Itoa(n.count)
	case "bound":
		return strconv.Itoa(n.bound)
	case "nodes":
		return backend.Counted(n.count, n.sizes.Noun())
	case "machines":
		return backend.Counted(n.count, "machine")
	case "are":
		return backend.Plural(n.count, "is", "are")
	case "sizes":
		return n.sizes.String()
	case "record":
		return n.record.Sizes.String() + ", by " + n.record.Actor + " on " + n.record.At.Format("2006-01-02 15:04 UTC")
	case "howToResume":
		if n.command == "" {
			return "give the sizes with " + n.sizes.FlagNames()
		}
		return "its last known sizes (" + n.field("record") + ") are restored by: " + n.command
	}
	return "$" + name
}

func (s Skip) String() string {
	text := s.Note.String()
	if s.changing {
		text += ", though the cloud is still applying a change to it"
	}
	if len(s.gaps) > 0 {
		text += ", as far as could be seen. " + strings.Join(s.gaps, " ")
	}
	return text
}

// Sentences words each note.
func Sentences(notes []Note) []string { return backend.Map(notes, Note.String) }

// Explain puts refusals into one line, with the flags that would lift them.
func Explain(refusals []Refusal) string {
	return strings.Join(backend.Map(refusals, func(refusal Refusal) string {
		if refusal.Override == "" {
			return refusal.String()
		}
		return refusal.String() + " (--force=" + string(refusal.Override) + " overrides this)"
	}), ". Also, ")
}
