// Checks a checkpoint with Go's own code for transparency logs, and none of ours.
//
//	sumdb KEY CHECKPOINT entries FILE         the lines of FILE, up to a tab, are its tree's leaves
//	sumdb KEY CHECKPOINT since FILE HASH...   its tree grew from that of the checkpoint in FILE
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func main() {
	verifier := must(note.NewVerifier(os.Args[1]))
	tree := open(verifier, os.Args[2])
	if os.Args[3] == "entries" {
		checkEntries(tree, os.Args[4])
		return
	}
	earlier := open(verifier, os.Args[4])
	var proof tlog.TreeProof
	for _, hash := range os.Args[5:] {
		proof = append(proof, must(tlog.ParseHash(hash)))
	}
	check(tlog.CheckTree(proof, tree.N, tree.Hash, earlier.N, earlier.Hash))
}

// tlog.ParseTree takes only the origin of Go's own checksum database.
func open(verifier note.Verifier, path string) tlog.Tree {
	signed := must(note.Open(must(os.ReadFile(path)), note.VerifierList(verifier)))
	lines := strings.Split(signed.Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func checkEntries(tree tlog.Tree, path string) {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, err error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return
	})
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n")
	for index, line := range lines {
		entry, _, _ := strings.Cut(line, "\t")
		stored = append(stored, must(tlog.StoredHashes(int64(index), []byte(entry), reader))...)
	}
	if int64(len(lines)) != tree.N || must(tlog.TreeHash(tree.N, reader)) != tree.Hash {
		check(errors.New("the entries do not give the checkpoint's root"))
	}
}

func must[Value any](value Value, err error) Value {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
