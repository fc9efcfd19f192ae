package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
)

func checkCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "check", Hidden: true} }
