#version 450
layout(binding=0) uniform U{vec4 u[1024]; ivec4 n; }; layout(binding=1) uniform sampler2D t; layout(location=0) in vec4 p; layout(location=0) out vec4 o;
float g0;float g1;float g2;float g3;float g4;float g5;float g6;float g7;float g8;float g9;float g10;float g11;float g12;float g13;float g14;float g15;float g16;float g17;float g18;float g19;void f(){g0=textureLod(t,p.xy+u[0].xy,0.).x; if(g0>.9) return;
g1=textureLod(t,p.xy+u[1].xy,0.).x; if(g1>.9) return;
g2=textureLod(t,p.xy+u[2].xy,0.).x; if(g2>.9) return;
g3=textureLod(t,p.xy+u[3].xy,0.).x; if(g3>.9) return;
g4=textureLod(t,p.xy+u[4].xy,0.).x; if(g4>.9) return;
g5=textureLod(t,p.xy+u[5].xy,0.).x; if(g5>.9) return;
g6=textureLod(t,p.xy+u[6].xy,0.).x; if(g6>.9) return;
g7=textureLod(t,p.xy+u[7].xy,0.).x; if(g7>.9) return;
g8=textureLod(t,p.xy+u[8].xy,0.).x; if(g8>.9) return;
g9=textureLod(t,p.xy+u[9].xy,0.).x; if(g9>.9) return;
g10=textureLod(t,p.xy+u[10].xy,0.).x; if(g10>.9) return;
g11=textureLod(t,p.xy+u[11].xy,0.).x; if(g11>.9) return;
g12=textureLod(t,p.xy+u[12].xy,0.).x; if(g12>.9) return;
g13=textureLod(t,p.xy+u[13].xy,0.).x; if(g13>.9) return;
g14=textureLod(t,p.xy+u[14].xy,0.).x; if(g14>.9) return;
g15=textureLod(t,p.xy+u[15].xy,0.).x; if(g15>.9) return;
g16=textureLod(t,p.xy+u[16].xy,0.).x; if(g16>.9) return;
g17=textureLod(t,p.xy+u[17].xy,0.).x; if(g17>.9) return;
g18=textureLod(t,p.xy+u[18].xy,0.).x; if(g18>.9) return;
g19=textureLod(t,p.xy+u[19].xy,0.).x; if(g19>.9) return;
}
void main(){f(); o=vec4(g0+g1+g2+g3+g4+g5+g6+g7+g8+g9+g10+g11+g12+g13+g14+g15+g16+g17+g18+g19);}