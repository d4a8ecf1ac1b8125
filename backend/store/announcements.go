package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"pooldeck/backend"
)

// Announcement is a batch that is to be posted once it has ended. Each is a
// file beside the journal, so releases that post nothing can share that.
type Announcement struct {
	// To names where it goes, and is no secret. Configs that share a journal may post to different places.
	To string `json:"to"`
	// LeftOut are the targets that were refused or skipped, which the journal lacks.
	LeftOut []Operation `json:"leftOut,omitempty"`
	// Warnings are those of the plan as a whole, and Unread the places whose pools it may have missed.
	Warnings []string `json:"warnings,omitempty"`
	Unread   []string `json:"unread,omitempty"`
}

func (s *Store) announcementsDir() string { return filepath.Join(s.dir, "unposted") }

// Announce keeps a batch's announcement until some process takes it.
func (s *Store) Announce(batch string, announcement Announcement) error {
	body, err := json.Marshal(announcement)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.announcementsDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.announcementsDir(), batch), body, 0o600)
}

// Unposted lists the batches that have an announcement.
func (s *Store) Unposted() []string {
	files, _ := os.ReadDir(s.announcementsDir()) // there is none before the first
	return backend.Map(files, os.DirEntry.Name)
}

// Announcement reads a batch's, if it still has one.
func (s *Store) Announcement(batch string) (announcement Announcement, found bool) {
	body, err := os.ReadFile(filepath.Join(s.announcementsDir(), batch))
	found = err == nil && json.Unmarshal(body, &announcement) == nil
	return announcement, found
}

// TakeAnnouncement is true for one caller alone, of however many processes.
func (s *Store) TakeAnnouncement(batch string) bool {
	return os.Remove(filepath.Join(s.announcementsDir(), batch)) == nil
}
