# The dh sequence add-on that Build-Depends: dh-sequence-tunepatch loads.
use strict;
use warnings;
use Debian::Debhelper::Dh_Lib;

insert_before('dh_auto_configure', 'dh_tunepatch');
# dh_clean deletes the directory that contains the backups.
insert_before('dh_clean', 'dh_tunepatch_clean');

1;
