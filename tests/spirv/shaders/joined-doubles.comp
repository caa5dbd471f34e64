// Doubles that are loaded with their neighbours, without Int64.
#version 460
layout(local_size_x=1) in; layout(binding=0) buffer B{double d; float f; uint u; double e[];}; void main(){e[0]=d*f+u;}
