/* A plugin that was written for release 0.1.0 may use a name that has since been built in. */
#ifndef HARNESS_CATALOG_NEWER_NAMES_H
#define HARNESS_CATALOG_NEWER_NAMES_H

#include "core/registry.h"
#include "harness/support/text.h"

/* Takes out of the catalog each such operation or variant whose name the plugin uses, and adds its
 * name to `hidden`. The release's own names stay, and so the plugin is refused. */
void kp_hide_newer_names(kp_catalog *catalog, const kp_plugin_entry *plugin, kp_strings *hidden);

#endif
